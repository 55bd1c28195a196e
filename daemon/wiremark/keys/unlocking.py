"""From a record to its key, making sure that neither it nor its secret has changed."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from wiremark import schemes
from wiremark.errors import UnavailableError
from wiremark.keys import vault
from wiremark.keys.key import Key
from wiremark.keys.stored import Record, checksum_of


@dataclass(frozen=True, kw_only=True)
class UnusableKey(Key):
    """A stored key that cannot be opened. Any use of it raises `problem`."""

    problem: str
    stored_fingerprint: str

    @classmethod
    def of(cls, record: Record, problem: str) -> "UnusableKey":
        fields, fingerprint = record.public_fields, record.fingerprint
        return cls(**fields, secret=b"", problem=problem, stored_fingerprint=fingerprint)

    @property
    def fingerprint(self) -> str:
        return self.stored_fingerprint

    @property
    def published(self) -> bool:
        return False

    def _refuse(self, *_: object) -> NoReturn:
        raise UnavailableError(self.problem)

    mark = marks = engine_config = property(_refuse)
    public = _refuse


def unlock(record: Record) -> Key:
    try:
        return _verified(record)
    except UnavailableError as error:
        raise UnavailableError(f"The key {record.name!r} cannot be opened. {error}") from error


def _verified(record: Record) -> Key:
    fix = "Restore a backup" if record.origin == "own" else "Import it again, restore a backup"
    fix += f", or remove it with `wiremark keys remove {_quoted(record.name)}`."
    if record.damage or record.receipt is None:
        raise UnavailableError(f"{record.damage} {fix}")
    secret = vault.get(record.receipt)
    if record.checksum not in (None, checksum_of(secret)):
        raise UnavailableError(f"Its secret has changed since it was stored. {fix}")
    with suppress(ValueError):
        key = Key(**record.public_fields, secret=secret)
        whole = record.checksum or _has_its_length(key)
        readable = key.tokenizers or not key.mark.needs_tokens
        agree = set(key.pins) <= set(key.tokenizers)
        if whole and readable and agree and key.fingerprint == record.fingerprint:
            return key
    part = "record" if record.checksum else "secret or its record"
    raise UnavailableError(f"Its {part} has changed since it was stored. {fix}")


def _has_its_length(key: Key) -> bool:
    """All that can be known of the part held back, where a record has no checksum."""
    if key.engine:
        return True
    recipe = schemes.configure(key.scheme, key.settings)
    fresh = recipe.new_secret()
    return len(key.secret) == len(fresh if key.origin == "own" else recipe.public_part(fresh))


def _quoted(name: str) -> str:
    return f'"{name}"' if " " in name else name
