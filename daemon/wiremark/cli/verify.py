"""wiremark verify"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wiremark.cli.common import AsJson, new_app, print_json
from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.classroom.appeal import Redone
    from wiremark.classroom.signed import ReportRecord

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
    from wiremark.classroom import signed
    from wiremark.keys.sharing import standing

    if not report.is_file() or report.stat().st_size > signed.MAX_REPORT_BYTES:
        raise InputError(f"{report} is not a report. Give one of the saved .html files.")
    record, signer = signed.unseal(report.read_bytes())
    redone = _redo(record, essay) if essay else []
    if as_json:
        who = {"name": signer.name, "fingerprint": signer.fingerprint, "standing": standing(signer)}
        again = [
            {"source": r.recorded.source, "agrees": r.agrees, **r.report.to_dict()} for r in redone
        ]
        print_json({"signer": who, **record.model_dump(mode="json"), "redone": again})
    else:
        print(f"Unchanged since it was signed by {signer.name} ({signer.fingerprint}).")
        print(_STANDINGS[standing(signer)], *_describe(record, redone), sep="\n")
    raise typer.Exit(0 if all(check.agrees for check in redone) else 1)


def _redo(record: "ReportRecord", essay: Path) -> "list[Redone]":
    from wiremark.classroom.appeal import redo
    from wiremark.documents import files_at, read_documents
    from wiremark.keys.store import checking_keys

    return redo(record, read_documents(files_at(essay)), checking_keys())


def _describe(record: "ReportRecord", redone: "list[Redone]") -> list[str]:
    from wiremark.detect.wording import HEADLINES
    from wiremark.documents import printable

    lines = [f"For {record.student}, {record.time:%Y-%m-%d %H:%M} UTC, wiremark {record.detector}:"]
    lines += [f"  {c.source}: {HEADLINES[c.verdict]} (p = {c.p_value:.2g})" for c in record.checks]
    for check in redone:
        outcome = "the same verdict" if check.agrees else "A DIFFERENT VERDICT"
        lines.append(f"Redone, with {outcome}:")
        result = f"{check.report.headline} (p = {check.report.p_value:.2g})"
        lines.append(f"  {check.recorded.source}: {result}")
        if check.missing_keys:
            lines.append(f"  Keys tried then, but not held here: {', '.join(check.missing_keys)}.")
    return [printable(line) for line in lines]  # the words are someone else's
