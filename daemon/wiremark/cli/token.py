"""`wiremark token`"""

from typing import Annotated

import typer

from wiremark.cli.common import new_app

app = new_app()


@app.command()
def token(
    url: Annotated[bool, typer.Option("--url", help="Print the API's base URL instead.")] = False,
    link: Annotated[
        bool, typer.Option("--link", help="Print a one-time link that signs a browser in instead.")
    ] = False,
) -> None:
    """Print the bearer token of the daemon's API. It stays the same across restarts."""
    from wiremark.desktop import address, launcher

    ours = address.load()
    print(launcher.link() if link else f"{ours.url}/v1" if url else ours.token)
