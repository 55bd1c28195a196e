"""The user's keys: one record each in the data folder, with the secret kept in the vault."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from datetime import datetime
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from wiremark import home
from wiremark.errors import InputError, UnavailableError
from wiremark.keys import vault, well_known
from wiremark.keys.key import Key, Origin

OWN_KEY_NAME = "mine"


class Record(BaseModel, frozen=True):
    """A stored key without its secret."""

    version: Literal[1] = 1
    name: str
    scheme: str
    settings: dict[str, Any]
    tokenizers: tuple[str, ...]
    engine: str | None
    origin: Origin
    issuer: str | None
    issuer_key: str | None = None
    added: datetime
    retired: bool
    fingerprint: str
    receipt: vault.Receipt
    backed_up: bool = False

    @property
    def only_copy(self) -> bool:
        """An imported key is still with its issuer, or in its engine."""
        return self.origin == "own" and not self.backed_up


_PUBLIC_FIELDS = [field.name for field in fields(Key) if field.name != "secret"]


def records() -> list[Record]:
    """What is stored, oldest first. This never opens the keyring."""
    stored = []
    for path in home.folder("keys").glob("*.json"):
        with suppress(FileNotFoundError):  # removed just now
            stored.append(_record(path))
    return sorted(stored, key=lambda record: (record.added, record.name))


def load(name: str) -> Key:
    return _unlock(record_of(name).model_dump_json())


def load_all() -> list[Key]:
    keys = []
    for record in records():
        try:
            keys.append(_unlock(record.model_dump_json()))
        except UnavailableError:
            if record in records():  # or else it was removed just now
                raise
    return keys


def add(key: Key) -> None:
    with home.lock("keys"):
        _add(key)


def add_under_free_name(key: Key) -> Key:
    with home.lock("keys"):
        _add(key := replace(key, name=_free_name(key.name)))
    return key


def update(key: Key) -> None:
    """Store a key's new tokenizers. Its secret stays as it is."""
    _amend(key.name, tokenizers=key.tokenizers)


def retire(name: str, *, retired: bool = True) -> None:
    _amend(name, retired=retired)


def note_backed_up(name: str) -> None:
    _amend(name, backed_up=True)


def mend(name: str, secret: bytes) -> None:
    """Give a record back the secret that its vault has lost."""
    _amend(name, receipt=vault.put(secret))


def remove(name: str) -> None:
    with home.lock("keys"):
        record = record_of(name)
        # The record goes first, for the reason that it is written last.
        _path(name).unlink()
        try:
            vault.delete(record.receipt)
        except UnavailableError:
            _write(record)
            raise


def own_key() -> Key:
    """The key that drafts by default: the user's oldest, made now if there is none."""
    with home.lock("keys"):
        stored = records()
        for record in stored:
            if record.origin == "own" and not record.retired and not record.engine:
                return load(record.name)
        _add(Key.new(name := _free_name(OWN_KEY_NAME)))
        return load(name)


def checking_keys(names: Sequence[str] = ()) -> list[Key]:
    """The keys named, or else all that a check tries by default."""
    if names:
        return [key for name in names for key in _named(name)]
    if not records():
        own_key()
    return [*load_all(), *well_known.ready_keys()]


def _named(name: str) -> list[Key]:
    """The user's key of that name, or else the well-known one."""
    published = [] if _path(name).exists() else well_known.ready_keys(name)
    return published or [load(name)]


def _add(key: Key) -> None:
    if _path(key.name).exists():
        raise InputError(f"There is already a key named {key.name!r}. Choose another name.")
    # The secret goes first: a crash between the two writes must not leave a record without one.
    public = {name: getattr(key, name) for name in _PUBLIC_FIELDS}
    _write(Record(**public, fingerprint=key.fingerprint, receipt=vault.put(key.secret)))


def _amend(name: str, **changes: object) -> None:
    with home.lock("keys"):
        _write(record_of(name).model_copy(update=changes))


def _write(record: Record) -> None:
    home.write_atomically(_path(record.name), record.model_dump_json(indent=2).encode())


def _free_name(name: str) -> str:
    names = chain([name], (f"{name[:72]}-{number}" for number in count(2)))
    return next(free for free in names if not _path(free).exists())


def _path(name: str) -> Path:
    """A name never becomes a path, and names that differ only in case are one name."""
    digest = hashlib.sha256(name.casefold().encode(errors="replace")).hexdigest()
    return home.folder("keys") / f"{digest[:24]}.json"


def record_of(name: str) -> Record:
    if not _path(name).exists():
        raise InputError(f"There is no key named {name!r}. `wiremark keys list` shows your keys.")
    return _record(_path(name))


def _record(path: Path) -> Record:
    try:
        return Record.model_validate_json(path.read_bytes())
    except ValidationError:
        raise UnavailableError(
            f"The key record {path} is damaged, or from a newer wiremark. Upgrade wiremark, or "
            "move that file away."
        ) from None


@lru_cache(maxsize=1024)
def _unlock(stored: str) -> Key:
    """Cached by the record's content, so a daemon sees changes without asking the keyring again."""
    record = Record.model_validate_json(stored)
    try:
        secret = vault.get(record.receipt)
    except UnavailableError as error:
        raise UnavailableError(f"The key {record.name!r} cannot be opened. {error}") from error
    return Key(**{name: getattr(record, name) for name in _PUBLIC_FIELDS}, secret=secret)
