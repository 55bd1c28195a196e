"""Reading the JSON files that come from outside: key files and backups."""

import json
from pathlib import Path
from typing import Any

from wiremark.errors import InputError


def read_limited(path: Path, limit: int) -> bytes:
    """At most one byte over `limit`, which `opened` then refuses."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


_OPENED_BY = {
    "wiremark key file": "It is a key file: use `wiremark keys import`.",
    "wiremark backup": "It is a backup: use `wiremark keys restore`.",
}
_IF_AN_ENGINES = (
    "If it is an engine's configuration, use "
    "`wiremark keys import NAME --from ENGINE FILE --tokenizer MODEL`."
)


def opened(content: bytes, kind: str, limit: int) -> dict[str, Any]:
    """The fields of a version 1 file whose format is "wiremark `kind`", without those two."""
    if len(content) > limit:
        raise InputError(f"This is over {limit:,} bytes, so it is not a wiremark {kind}.")
    try:
        fields = json.loads(content)
        json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f"This is not a wiremark {kind}, or it is damaged. Get a fresh copy.")
    if (found := str(fields.pop("format", None))) != f"wiremark {kind}":
        raise InputError(f"This is not a wiremark {kind}. {_OPENED_BY.get(found, _IF_AN_ENGINES)}")
    if json.dumps(fields.pop("version", None)) != "1":
        raise InputError(f"This {kind} is from another version of wiremark. Upgrade wiremark.")
    return fields


def enclosed(kind: str, fields: dict[str, Any]) -> bytes:
    whole = {"format": f"wiremark {kind}", "version": 1, **fields}
    return json.dumps(whole, indent=2).encode() + b"\n"
