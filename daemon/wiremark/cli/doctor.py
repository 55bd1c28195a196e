"""`wiremark doctor`"""

import textwrap

import typer

from wiremark.cli.common import AsJson, new_app, print_json

app = new_app()


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Say what is in use, and what needs mending. The exit status is 1 if anything does."""
    from wiremark.desktop import health

    sound = True
    for finding in health.examine():
        sound &= finding.sound
        if as_json:
            print_json(vars(finding))
        else:
            label = f"{'ok' if finding.sound else 'MEND':<6}{finding.subject:<11}"
            print(label + textwrap.indent(finding.detail, " " * len(label)).lstrip(), flush=True)
    raise typer.Exit(0 if sound else 1)
