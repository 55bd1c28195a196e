"""wiremark keys remove"""

import sys
from typing import Annotated

import typer

from wiremark.cli.keys.common import Name


def remove(
    name: Name,
    sure: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete a key and its secret. Its marks can then never be found."""
    from wiremark.keys import store

    record = store.record_of(name)
    if not sure and sys.stdin.isatty():
        typer.confirm(
            f"Marks made with {record.name!r} can never be found again. Go on?", abort=True
        )
    store.remove(name)
    print(f"Removed the key {record.name!r}, {record.fingerprint}.")
