"""Write the extension's zips for the browsers' stores.

Run it with a Python that has wiremark installed: `.venv/bin/python scripts/pack_extension.py DIR`.
"""

import sys
import zipfile
from pathlib import Path

from wiremark.desktop.extension import files, manifest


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
            for name, content in files(fields).items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return list(zips)


if __name__ == "__main__":
    print(*write_store_zips(Path(sys.argv[1] if sys.argv[1:] else "dist")), sep="\n")
