"""wiremark keys backup, and wiremark keys restore"""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from wiremark.errors import UnavailableError


def backup(
    file: Annotated[Path | None, typer.Argument(help="By default, a dated file here.")] = None,
) -> None:
    """Save every key and your signing identity under a passphrase, typed or piped in."""
    from wiremark.keys.files.backup import SUFFIX, write

    file = file or Path(f"keys-{datetime.now():%Y-%m-%d-%H%M%S}{SUFFIX}")
    saved = write(file, _passphrase(twice=True))
    identity = "your signing identity and " if saved.identity else ""
    print(f"Wrote {file} with {identity}these keys: {', '.join(saved.keys) or 'none'}.")
    print("Keep it on another device. Without the passphrase, nobody can open it.")
    if saved.left_out:
        raise UnavailableError(
            "\n".join(["This backup is incomplete, so keep your older ones.", *saved.left_out])
        )


def restore(
    file: Annotated[Path, typer.Argument(help="The backup.")],
    replace_identity: Annotated[
        bool,
        typer.Option("--replace-identity", help="Discard this computer's signing identity."),
    ] = False,
) -> None:
    """Add the keys in a backup, and mend damaged ones. The passphrase is typed or piped in."""
    from wiremark.keys.files import backup

    restored = backup.restore(file, _passphrase(twice=False), replace_identity=replace_identity)
    for name, fate in restored.keys.items():
        print(f"{name}: {fate}")
    if restored.identity_kept_out:
        print(
            "This computer already signs with another identity, which was kept. To sign as in the "
            "backup instead, restore again with --replace-identity."
        )


def _passphrase(*, twice: bool) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice))
