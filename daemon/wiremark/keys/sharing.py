"""Handing keys out, and taking in other people's."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from wiremark import home
from wiremark.errors import InputError
from wiremark.keys import key_file, signer, store
from wiremark.keys.key import Key
from wiremark.keys.key_file import Holds, KeyFile
from wiremark.keys.signer import Signer
from wiremark.models.library import full_name
from wiremark.models.tokenizer import load_tokenizer

Standing = Literal["you", "known", "new"]

_ABOUT_ISSUER: dict[Standing, str] = {
    "you": "You issued this file.",
    "known": "You already hold a key from this issuer.",
    "new": "Anyone can sign with any name, so compare the key's fingerprint with the one that its "
    "issuer gave you some other way.",
}


@dataclass(frozen=True)
class Offer:
    """What to weigh before trusting a key file. It holds no key material."""

    name: str
    fingerprint: str
    scheme: str
    engine: str | None
    models: list[str]  # whose tokenizers a check will download
    retired: bool
    issuer: str
    issuer_fingerprint: str
    about_issuer: str
    suspicious: bool  # another issuer of the same name is known
    holds: Holds
    who_can_forge: str


def standing(someone: Signer) -> Standing:
    if signer.exists() and signer.own_signer().public_key == someone.public_key:
        return "you"
    known = any(record.issuer_key == someone.public_key for record in store.records())
    return "known" if known else "new"


def export(name: str) -> bytes:
    key = store.load(name)
    if key.issuer_key:
        raise InputError(
            f"The key {key.name!r} was issued by {key.issuer}, and a file of yours would name you "
            "instead. Pass on the file that you imported."
        )
    return key_file.write(key)


def save(content: bytes, path: Path) -> None:
    """Write a key file, over nothing but another key file."""
    if path.exists() and path.suffix != key_file.SUFFIX:
        raise InputError(f"{path} already exists. Choose another name for the key file.")
    try:
        home.write_atomically(path, content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def offer(file: KeyFile) -> Offer:
    key, issuer = file.key, file.issuer
    known = standing(issuer)
    names = {record.issuer.casefold() for record in store.records() if record.issuer}
    suspicious = known == "new" and issuer.name.casefold() in names
    warning = "Take care: this is not the issuer of the same name whose key you already hold. "
    return Offer(
        name=key.name,
        fingerprint=key.fingerprint,
        scheme=key.scheme,
        engine=key.engine,
        models=list(key.tokenizers) if key.mark.needs_tokens else [],
        retired=key.retired,
        issuer=issuer.name,
        issuer_fingerprint=issuer.fingerprint,
        about_issuer=warning * suspicious + _ABOUT_ISSUER[known],
        suspicious=suspicious,
        holds=file.holds,
        who_can_forge=key.makers if key.published else key_file.WHO_CAN_FORGE[file.holds],
    )


def require_fingerprint(file: KeyFile, expected: str) -> None:
    if re.sub(r"[\s-]", "", expected.lower()) != file.key.fingerprint.replace("-", ""):
        raise InputError(
            f"This key's fingerprint is {file.key.fingerprint}, which is not the one expected. "
            "Nothing was imported. Ask its issuer."
        )


def accept(file: KeyFile, name: str | None = None, folder: str | None = None) -> Key:
    """Store a file's key, dated today. A newer file of a key already held brings it up to date.

    `folder` holds a tokenizer that the file knows only by its digest.
    """
    key = replace(file.key, tokenizers=_tokenizers(file, folder))
    held = [record for record in store.records() if record.fingerprint == key.fingerprint]
    if not held:
        if name is None:
            return store.add_under_free_name(key)
        store.add(key := replace(key, name=name))
        return key
    old = store.load(held[0].name)
    if old.issuer_key != key.issuer_key:
        whose = f"from {old.issuer}, a different issuer" if old.issuer else "your own"
        raise InputError(f"You already hold this key as {old.name!r} ({whose}). Check with that.")
    tokenizers = tuple(dict.fromkeys(old.tokenizers + key.tokenizers))
    store.update(replace(old, tokenizers=tokenizers))
    store.retire(old.name, retired=old.retired or key.retired)
    return store.load(old.name)


def _tokenizers(file: KeyFile, folder: str | None) -> tuple[str, ...]:
    if folder is not None:
        if load_tokenizer(folder).digest not in file.unpublished:
            raise InputError(f"This key file asks for no tokenizer like the one in {folder}.")
        return (*file.key.tokenizers, full_name(folder))
    if file.key.mark.needs_tokens and (file.unpublished or not file.key.tokenizers):
        raise InputError(
            "This key reads the tokens of a model that its issuer keeps in a folder. Get that "
            "model's tokenizer.json, and run `wiremark keys import FILE --tokenizer FOLDER`."
        )
    return file.key.tokenizers
