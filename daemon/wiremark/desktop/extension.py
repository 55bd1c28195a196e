"""The extension as browsers load it: `extension/`, with `shared/` as a folder inside it."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from wiremark import home

# A wheel holds both folders inside the package, and a checkout at its top.
_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "extension").is_dir() else _PACKAGE.parents[1]
SOURCE = _ROOT / "extension"
SHARED = _ROOT / "shared"

_SHIPPED_SUFFIXES = {".css", ".html", ".js", ".png", ".svg"}


def manifest() -> dict[str, Any]:
    fields: dict[str, Any] = json.loads((SOURCE / "manifest.json").read_bytes())
    return fields


def chromium_id() -> str:
    """Chromium names an extension by its key's digest, written with the letters a to p."""
    digest = hashlib.sha256(base64.b64decode(manifest()["key"])).hexdigest()
    return "".join(chr(ord("a") + int(digit, 16)) for digit in digest[:32])


def firefox_id() -> str:
    return str(manifest()["browser_specific_settings"]["gecko"]["id"])


def assemble(folder: Path | None = None) -> Path:
    """A folder for "Load unpacked": by default this home's, brought up to date."""
    folder = folder or home.folder("extension")
    for name, content in files(manifest()).items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            home.write_atomically(path, content)
    return folder


def files(manifest_fields: dict[str, Any]) -> dict[str, bytes]:
    """The content of each of the extension's files, by its path inside the extension."""
    contents = {"manifest.json": json.dumps(manifest_fields, indent=2).encode()}
    for source, prefix in ((SOURCE, ""), (SHARED, "shared/")):
        for path in sorted(source.rglob("*")):
            if path.suffix in _SHIPPED_SUFFIXES:
                contents[prefix + path.relative_to(source).as_posix()] = path.read_bytes()
    return contents
