"""wiremark keys retire"""

from typing import Annotated

import typer

from wiremark.cli.keys.common import Name


def retire(
    name: Name,
    undo: Annotated[bool, typer.Option("--undo", help="Let it draft again.")] = False,
) -> None:
    """Stop drafting with a key. It still checks old text."""
    from wiremark.keys import store

    store.retire(name, retired=not undo)
    print(f"The key {name!r} {'is in use again' if undo else 'is retired, and still checks'}.")
