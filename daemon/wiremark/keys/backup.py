"""Every key and the signing identity in one file, encrypted under a passphrase."""

import secrets
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wiremark import home
from wiremark.errors import InputError, UnavailableError
from wiremark.keys import envelope, signer, store
from wiremark.keys.key import Key

SUFFIX = ".wiremark-backup"
MAX_BYTES = 1 << 24
SHORTEST_PASSPHRASE = 8


class _Hexadecimal(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_bytes="hex", val_json_bytes="hex")


class _Locked(_Hexadecimal):
    salt: bytes = Field(min_length=16, max_length=16)
    nonce: bytes = Field(min_length=12, max_length=12)
    ciphertext: bytes


class _Identity(_Hexadecimal):
    name: str
    secret: bytes = Field(repr=False, min_length=32, max_length=32)


class _Contents(_Hexadecimal):
    keys: list[Key]
    identity: _Identity


Fate = Literal["restored", "already here", "restored under this name, as its own is taken"]


@dataclass(frozen=True)
class Restored:
    keys: dict[str, Fate]  # by their names in this home
    identity_kept_out: bool  # this home signs as someone else already


def write(path: Path, passphrase: str) -> list[str]:
    """The names of the keys saved."""
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise InputError(
            f"A passphrase needs at least {SHORTEST_PASSPHRASE} characters. Use a few random words."
        )
    if path.exists():
        raise InputError(f"{path} already exists, and may hold other keys. Choose another name.")
    keys = store.load_all()
    identity = _Identity(name=signer.own_signer().name, secret=signer.own_secret())
    contents = _Contents(keys=keys, identity=identity).model_dump_json().encode()
    salt, nonce = secrets.token_bytes(16), secrets.token_bytes(12)
    ciphertext = _cipher(passphrase, salt).encrypt(nonce, contents, None)
    locked = _Locked(salt=salt, nonce=nonce, ciphertext=ciphertext).model_dump(mode="json")
    home.write_atomically(path, envelope.enclosed("backup", locked))
    for key in keys:
        store.note_backed_up(key.name)
    return [key.name for key in keys]


def restore(path: Path, passphrase: str, *, replace_identity: bool = False) -> Restored:
    """Add what this home lacks, with its original dates. No key here is changed or removed."""
    contents = _unlocked(envelope.read_limited(path, MAX_BYTES), passphrase)
    keys = dict(map(_restore_key, contents.keys))
    theirs = contents.identity
    ours = signer.own_signer().public_key if signer.exists() else None
    kept_out = not replace_identity and ours not in (None, signer.public_key_of(theirs.secret))
    if not kept_out:
        signer.adopt(theirs.name, theirs.secret)
    return Restored(keys, kept_out)


def _restore_key(key: Key) -> tuple[str, Fate]:
    for record in store.records():
        if (record.fingerprint, record.origin) == (key.fingerprint, key.origin):
            try:
                store.load(record.name)
            except UnavailableError:
                store.mend(record.name, key.secret)
                return record.name, "restored"
            return record.name, "already here"
    name = store.add_under_free_name(key).name
    store.note_backed_up(name)
    return name, "restored" if name == key.name else "restored under this name, as its own is taken"


def _unlocked(content: bytes, passphrase: str) -> _Contents:
    try:
        locked = _Locked.model_validate(envelope.opened(content, "backup", MAX_BYTES))
        plain = _cipher(passphrase, locked.salt).decrypt(locked.nonce, locked.ciphertext, None)
        return _Contents.model_validate_json(plain)
    except InvalidTag:
        raise InputError("The passphrase is wrong, or the backup was changed. Try again.") from None
    except ValidationError:
        raise InputError("This backup is damaged. Restore another copy.") from None


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    # Keyboards differ in how they spell an accented letter.
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
    return AESGCM(Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(typed))
