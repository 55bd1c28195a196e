"""The extension as browsers load it: `extension/`, with `shared/` as a folder inside it.

`python -m wiremark.desktop.extension FOLDER` writes the zips that the stores take.
"""

import base64
import hashlib
import json
import sys
import zipfile
from pathlib import Path
from typing import Any

from wiremark import home

# A wheel holds both folders inside the package, and a checkout at its top.
_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "extension").is_dir() else _PACKAGE.parents[1]
SOURCE = _ROOT / "extension"
SHARED = _ROOT / "shared"

_SHIPPED = {".css", ".html", ".js", ".png", ".svg"}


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
    files = _files(manifest())
    for name, content in files.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            home.write_atomically(path, content)
    return folder


def write_store_zips(folder: Path) -> list[Path]:
    """One zip for Chrome's and Edge's stores and one for Firefox's, the same on every build."""
    chromium, firefox = manifest(), manifest()
    del chromium["key"], chromium["browser_specific_settings"], chromium["background"]["scripts"]
    del firefox["key"], firefox["background"]["service_worker"]
    firefox.pop("minimum_chrome_version", None)
    folder.mkdir(parents=True, exist_ok=True)
    zips = {folder / "wiremark-chromium.zip": chromium, folder / "wiremark-firefox.zip": firefox}
    for path, fields in zips.items():
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in _files(fields).items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return list(zips)


def _files(fields: dict[str, Any]) -> dict[str, bytes]:
    files = {"manifest.json": json.dumps(fields, indent=2).encode()}
    for source, prefix in ((SOURCE, ""), (SHARED, "shared/")):
        for path in sorted(source.rglob("*")):
            if path.suffix in _SHIPPED:
                files[prefix + path.relative_to(source).as_posix()] = path.read_bytes()
    return files


if __name__ == "__main__":
    print(*write_store_zips(Path(sys.argv[1] if sys.argv[1:] else "dist")), sep="\n")
