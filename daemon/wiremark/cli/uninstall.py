"""`wiremark uninstall`"""

from typing import Annotated

import typer

from wiremark.cli.common import new_app

app = new_app()


@app.command()
def uninstall(
    keys: Annotated[bool, typer.Option("--keys", help="Destroy your keys too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before destroying them.")] = False,
) -> None:
    """Stop the daemon, and remove what set-up registered. Keys are kept unless you say so."""
    from wiremark import home
    from wiremark.desktop import installation

    if keys and not yes:
        typer.confirm("No mark made with your keys could be found again. Destroy them?", abort=True)
    browsers = ", ".join(browser.name for browser in installation.undo())
    print(f"Removed from {browsers}." if browsers else "No browser was registered.")
    if keys:
        print(f"Keys destroyed: {installation.destroy_keys()}.")
    print(
        f"Your {'other' if keys else 'keys and'} data are kept in {home.folder()}.\n"
        f"Models are kept in {home.cache_folder()}, and in Hugging Face's cache.\n"
        "Remove the extension on your browser's extensions page."
    )
