"""wiremark verify"""

from pathlib import Path
from typing import Annotated

import typer

from wiremark.cli.common import AsJson, print_json
from wiremark.errors import InputError

_STANDINGS = {
    "you": "That is you.",
    "known": "They also issued a key that you hold.",
    "new": "Anyone can choose any name, so compare the fingerprint with the one they gave you.",
}


def verify(
    report: Annotated[Path, typer.Argument(help="A saved report.")],
    essay: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Redo the check on this file, or the class's zip."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that a report is unchanged, and name its signer. No detection key is needed."""
    from wiremark.classroom.reports import page, signed
    from wiremark.classroom.reports.verification import verification_lines
    from wiremark.detect.report.method import changes_since
    from wiremark.documents import files_at, printable, read_documents
    from wiremark.keys.files.sharing import standing

    if not report.is_file() or report.stat().st_size > signed.MAX_REPORT_BYTES:
        raise InputError(f"{report} is not a report. Give one of the saved .html files.")
    record, signer = signed.unseal(content := report.read_bytes())
    redone = []
    if essay:
        from wiremark.classroom.reports.appeal import redo
        from wiremark.keys.store import checking_keys

        shown = page.shown_texts(content.decode(errors="replace"))
        redone = redo(record, read_documents(files_at(essay)), checking_keys(), shown)
    if as_json:
        who = {"name": signer.name, "fingerprint": signer.fingerprint, "standing": standing(signer)}
        since = {"method_changes": changes_since(record.method)}
        again = {"redone": [check.to_dict() for check in redone]}
        print_json({"signer": who, **record.model_dump(mode="json"), **since, **again})
    else:
        print(f"Unchanged since it was signed by {signer.name} ({signer.fingerprint}).")
        print(_STANDINGS[standing(signer)])
        # Someone else wrote the report, so it may hold control characters.
        print(*map(printable, verification_lines(record, redone)), sep="\n")
    raise typer.Exit(0 if all(check.agrees for check in redone) else 1)
