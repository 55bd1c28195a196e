"""wiremark keys identity"""

from typing import Annotated

import typer


def identity(
    name: Annotated[str | None, typer.Argument(help="Sign under this name from now on.")] = None,
) -> None:
    """Show the name and fingerprint that sign your key files and reports, or change the name."""
    from wiremark.keys import signer

    if name is not None:
        signer.rename(name)
    you = signer.own_signer()
    print(f"{you.name} ({you.fingerprint})")
