"""wiremark check"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wiremark.cli.common import AsJson, KeyNames, describe, new_app, print_json
from wiremark.errors import InputError

app = new_app()


@app.command()
def check(
    sources: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, or - for input.")],
    key: KeyNames = None,
    prompt: Annotated[str | None, typer.Option(help="The question that the text answers.")] = None,
    assistant: Annotated[str | None, typer.Option(help="The model that weighs tokens.")] = None,
    keys_only: Annotated[bool, typer.Option("--keys-only", help="Use no model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Look for a watermark. A file that cannot be read is reported, and the rest go on."""
    # In a pipe from a first `wiremark draft`, the key exists only once the input has ended.
    piped = sys.stdin.buffer.read() if "-" in sources else b""

    from wiremark.detect.detector import Detector
    from wiremark.documents import read_text
    from wiremark.keys.store import checking_keys

    detector = Detector(checking_keys(key or ()), None if keys_only else assistant or ...)
    failed = False
    for source in sources:
        try:
            name, content = ("input.txt", piped) if source == "-" else (source, _read(source))
            report = detector.check(read_text(name, content), prompt)
        except InputError as error:
            failed = True
            print(f"wiremark: {source}: not checked. {error}", file=sys.stderr)
            if as_json:
                print_json({"source": source, "error": str(error)})
        else:
            if as_json:
                print_json({"source": source, **report.to_dict()})
            else:
                print(describe(report) if source == "-" else f"{source}: {describe(report)}")
    raise typer.Exit(2 if failed else 0)


def _read(source: str) -> bytes:
    if Path(source).is_dir():
        raise InputError("It is a folder. Use `wiremark class` to check all that it holds.")
    try:
        return Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from error
