"""`wiremark stop`"""

from wiremark.cli.common import new_app

app = new_app()


@app.command()
def stop() -> None:
    """Stop the daemon. The extension starts it again when it is needed."""
    from wiremark.desktop import launcher

    print("The daemon has stopped." if launcher.stop() else "The daemon was not running.")
