"""wiremark verify"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wiremark.cli.common import AsJson, new_app, print_json
from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.classroom.reports.appeal import Redone
    from wiremark.classroom.reports.signed import ReportRecord

app = new_app()

_STANDINGS = {
    "you": "That is you.",
    "known": "They also issued a key that you hold.",
    "new": "Anyone can choose any name, so compare the fingerprint with the one they gave you.",
}


@app.command()
def verify(
    report: Annotated[Path, typer.Argument(help="A saved report.")],
    essay: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Redo the check on this file, or the class's zip."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that a report is unchanged, and name its signer. No detection key is needed."""
    from wiremark.classroom.reports import signed
    from wiremark.classroom.reports.verification import verification_lines
    from wiremark.detect.report.method import changes_since
    from wiremark.documents import printable
    from wiremark.keys.files.sharing import standing

    if not report.is_file() or report.stat().st_size > signed.MAX_REPORT_BYTES:
        raise InputError(f"{report} is not a report. Give one of the saved .html files.")
    record, signer = signed.unseal(content := report.read_bytes())
    redone = _redo(record, content, essay) if essay else []
    if as_json:
        who = {"name": signer.name, "fingerprint": signer.fingerprint, "standing": standing(signer)}
        since = {"method_changes": changes_since(record.method)}
        again = {"redone": [_as_json(check) for check in redone]}
        print_json({"signer": who, **record.model_dump(mode="json"), **since, **again})
    else:
        print(f"Unchanged since it was signed by {signer.name} ({signer.fingerprint}).")
        print(_STANDINGS[standing(signer)])
        # Someone else wrote the report, so it may hold control characters.
        print(*map(printable, verification_lines(record, redone)), sep="\n")
    raise typer.Exit(0 if all(check.agrees for check in redone) else 1)


def _redo(record: "ReportRecord", content: bytes, essay: Path) -> "list[Redone]":
    from wiremark.classroom.reports.appeal import redo
    from wiremark.classroom.reports.page import shown_texts
    from wiremark.documents import files_at, read_documents
    from wiremark.keys.store import checking_keys

    shown = shown_texts(content.decode(errors="replace"))
    return redo(record, read_documents(files_at(essay)), checking_keys(), shown)


def _as_json(check: "Redone") -> dict[str, object]:
    return {
        "source": check.recorded.source,
        "agrees": check.agrees,
        "changes": check.changes,
        "causes": check.causes,
        **check.report.to_dict(),
        "notes": check.notes,
    }
