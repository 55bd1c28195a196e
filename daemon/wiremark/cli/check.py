"""wiremark check"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wiremark.cli.common import AsJson, KeyNames, describe, new_detector, print_json
from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.documents import Document


def check(
    sources: Annotated[list[str], typer.Argument(metavar="FILE", help="Files, folders, or -.")],
    key: KeyNames = None,
    prompt: Annotated[str | None, typer.Option(help="The question that the text answers.")] = None,
    assistant: Annotated[str | None, typer.Option(help="The model that weighs tokens.")] = None,
    keys_only: Annotated[bool, typer.Option("--keys-only", help="Use no model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Look for a watermark. A file that cannot be read is reported, and the rest go on."""
    # The input is read first, since a `wiremark draft` that pipes into this may yet make the key.
    piped = sys.stdin.buffer.read() if "-" in sources else b""
    detector = new_detector(key, keys_only, assistant)
    failed = False
    for source, document in _documents(sources, piped):
        try:
            if document.error:
                raise InputError(document.error)
            report = detector.check(document.text, prompt)
        except InputError as error:
            failed = True
            print(f"wiremark: {source}: not checked. {error}", *document.notes, file=sys.stderr)
            if as_json:
                print_json({"source": source, "error": str(error), "notes": document.notes})
        else:
            failed |= report.verdict == "could_not_check"
            if as_json:
                print_json({"source": source, **report.to_dict(), "notes": document.notes})
            else:
                print(describe(report) if source == "-" else f"{source}: {describe(report)}")
                for note in document.notes:
                    print(f"  {note}")
    raise typer.Exit(2 if failed else 0)


def _documents(sources: list[str], piped: bytes) -> Iterator[tuple[str, "Document"]]:
    """Each text, under a name that begins with the path as it was typed."""
    from wiremark.documents import Document, File, files_at, read_documents

    for source in sources:
        try:
            files = [File.holding("-", piped)] if source == "-" else files_at(Path(source))
            for document in read_documents(files):
                within = document.source.removeprefix(document.path[0])
                yield source.rstrip("/") + within, document
        except InputError as error:
            yield source, Document((source,), error=str(error))
