"""What the data folder holds of a key: all but its secret, in one file."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field

from wiremark import home
from wiremark.keys import vault
from wiremark.keys.key import Key, Origin, alternatives_in_version_1
from wiremark.keys.pinning import Entries, Sha256

OWN_KEY_NAME = "mine"
UNKNOWN = "unknown"

_STAND_IN = "damaged-"
_PUBLIC_FIELDS = [field.name for field in fields(Key) if field.name != "secret"]


class Record(BaseModel, frozen=True):
    """A stored key without its secret."""

    version: Literal[1, 2] = 2
    name: str
    scheme: str
    settings: dict[str, Any]
    alternatives: tuple[dict[str, Any], ...] = ()
    tokenizers: tuple[str, ...]
    pins: dict[str, Sha256] = Field(default_factory=dict)
    engine: str | None
    origin: Origin
    issuer: str | None
    issuer_key: str | None = None
    added: AwareDatetime
    retired: bool
    fingerprint: str
    # The fingerprint covers only the part of a secret that is handed out, and this covers it all.
    # A version 1 record has none until its secret is first opened.
    checksum: str | None = None
    receipt: vault.Receipt | None
    backed_up: bool = False  # with every tokenizer that it has now
    # True for the key that wiremark makes unasked. Until it has a pin, it cannot have drafted.
    automatic: bool = False
    # If the file cannot be read, this says so, and the other fields are what could be made out.
    damage: str | None = Field(None, exclude=True)

    @classmethod
    def of(cls, key: Key, receipt: vault.Receipt) -> "Record":
        return cls(
            **{name: getattr(key, name) for name in _PUBLIC_FIELDS},
            fingerprint=key.fingerprint,
            checksum=checksum_of(key.secret),
            receipt=receipt,
        )

    @property
    def public_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PUBLIC_FIELDS}

    @property
    def entries(self) -> Entries:
        return {name: self.pins.get(name) for name in self.tokenizers}

    @property
    def only_copy(self) -> bool:
        """An imported key is still with its issuer, or in its engine."""
        return bool(self.damage) or (self.origin == "own" and not self.backed_up)

    @property
    def nameless(self) -> bool:
        """Whether its name was lost too, so that `name` only stands in for it."""
        return bool(self.damage) and self.name.startswith(_STAND_IN)

    def write(self) -> None:
        home.write_atomically(path_of(self.name), self.model_dump_json(indent=2).encode())


def checksum_of(secret: bytes) -> str:
    return hashlib.sha256(b"wiremark checksum\n" + secret).hexdigest()[:16]


def path_of(name: str) -> Path:
    """A name never becomes a path, and names that differ only in case are one name."""
    digest = hashlib.sha256(name.casefold().encode(errors="replace")).hexdigest()
    path = home.folder("keys") / f"{digest[:24]}.json"
    if name.startswith(_STAND_IN) and not path.exists():
        files = home.folder("keys").glob("*.json")
        return next((file for file in files if _stand_in_name(file) == name), path)
    return path


def read(path: Path) -> Record:
    """One bad file must not hide the other keys, so it gives a record that has `damage`."""
    content = b""
    try:
        record = Record.model_validate_json(content := path.read_bytes())
    except FileNotFoundError:
        raise
    except (ValueError, OSError):
        return _salvaged(path, content)
    if path_of(record.name) != path or record.receipt is None:
        return _salvaged(path, content)
    if record.version == 1:
        # Version 1 did not note whether a second tokenizer came before the backup or after it.
        backed_up = record.backed_up and len(record.tokenizers) < 2
        alternatives = alternatives_in_version_1(record.settings)
        changes = {"version": 2, "backed_up": backed_up, "alternatives": alternatives}
        return record.model_copy(update=changes)
    return record


def _salvaged(path: Path, content: bytes) -> Record:
    def value(field: str, pattern: str = r'"[^"]*"') -> Any:
        with suppress(ValueError):
            found = re.search(f'"{field}": ({pattern})'.encode(), content)
            return found and json.loads(found[1])
        return None

    names = (name for name in (value("name"), OWN_KEY_NAME) if name and path_of(name) == path)
    name = next(names, _stand_in_name(path))
    place, entry = value("place", '"keyring"|"file"'), value("id", '"[0-9a-f]{32}"')
    usual_origin = "own" if name == OWN_KEY_NAME else "imported"
    pins = value("pins", r'{(\s*"[^"]*": "[0-9a-f]{64}",?)+\s*}') or {}
    return Record(
        name=name,
        scheme=UNKNOWN,
        settings={},
        tokenizers=tuple(pins),
        pins=pins,
        engine=value("engine", r'"[\w-]+"'),
        origin=value("origin", '"own"|"imported"') or usual_origin,
        issuer=None,
        issuer_key=value("issuer_key", '"[0-9a-f]{64}"'),
        added=datetime.fromtimestamp(int(path.lstat().st_mtime), UTC),
        retired=bool(value("retired", "true")),
        fingerprint=value("fingerprint", '"[0-9a-f-]{19}"') or UNKNOWN,
        receipt=vault.Receipt(place=place, id=entry) if place and entry else None,
        damage=f"Its record, {path}, is damaged or from a newer wiremark.",
    )


def _stand_in_name(path: Path) -> str:
    """What to call a key whose name cannot be read, so that it can be listed and removed."""
    return _STAND_IN + hashlib.sha256(path.name.encode(errors="replace")).hexdigest()[:8]
