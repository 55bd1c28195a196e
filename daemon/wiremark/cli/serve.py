"""`wiremark serve`"""

from typing import Annotated

import typer

from wiremark.cli.common import new_app

app = new_app()


@app.command()
def serve(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Move to this port and keep it. 0 picks a free one."),
    ] = None,
    idle_seconds: Annotated[
        int, typer.Option(min=1, help="Give the models' memory back after this long unused.")
    ] = 900,
) -> None:
    """Run the daemon in the foreground, until Ctrl+C or `wiremark stop`."""
    from wiremark.server import daemon

    daemon.serve(port, idle_seconds)
