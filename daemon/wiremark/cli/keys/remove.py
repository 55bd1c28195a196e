"""wiremark keys remove"""

import typer

from wiremark.cli.keys.common import Name, Sure
from wiremark.errors import InputError


def remove(name: Name, sure: Sure = False) -> None:
    """Delete a key and its secret. Asks first if the key is in no backup."""
    from wiremark.keys import store

    record = store.stored_key(name)
    if record.only_copy and not sure and not _agreed(record.name):
        raise InputError(
            "The key was kept. Back it up first with `wiremark keys backup`, or add --yes."
        )
    store.remove(name)
    print(f"Removed the key {record.name!r}, {record.fingerprint}.")


def _agreed(name: str) -> bool:
    question = f"{name!r} is in no backup, so you could never check its marks again. Remove it?"
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        typer.echo(err=True)
        return False
