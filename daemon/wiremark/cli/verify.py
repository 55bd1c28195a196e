"""wiremark verify"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wiremark.cli.common import AsJson, new_app, print_json
from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.classroom.reports.appeal import Redone
    from wiremark.classroom.reports.signed import CheckRecord, ReportRecord
    from wiremark.detect.report.fields import Report

app = new_app()

_STANDINGS = {
    "you": "That is you.",
    "known": "They also issued a key that you hold.",
    "new": "Anyone can choose any name, so compare the fingerprint with the one they gave you.",
}
_UNEXPLAINED = (
    "  NOTHING EXPLAINS THIS: the same method, on the same text, should give the same result. "
    "Do not rely on the report until its signer has accounted for the difference."
)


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
        lines = [*_recorded(record), *chain(*map(_again, redone)), *_since(record, bool(redone))]
        print(*map(printable, lines), sep="\n")  # The words are someone else's.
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


def _recorded(record: "ReportRecord") -> Iterator[str]:
    from wiremark.detect.report.fields import NotChecked
    from wiremark.detect.report.wording import not_checked

    yield f"For {record.student}, {record.time:%Y-%m-%d %H:%M} UTC, wiremark {record.detector}:"
    if not record.checks:
        yield "  Not checked. The report itself gives the reason."
    for check in record.checks:
        yield f"  {check.source}: {_result(check)}"
        for key in check.untried:
            yield f"    {not_checked(NotChecked(key.name, key.reason, 'key'))}".rstrip()
        yield from (f"    {note}" for note in check.notes)


def _again(check: "Redone") -> Iterator[str]:
    is_same = check.report.verdict == check.recorded.verdict
    yield f"Redone, with {'the same verdict' if is_same else 'A DIFFERENT VERDICT'}:"
    yield f"  {check.recorded.source}: {_result(check.report)}"
    yield from (f"    {line}" for line in (*check.notes, *check.changes))
    if check.unexplained:
        yield _UNEXPLAINED
    elif check.changes:
        yield "  The report itself is unchanged. What can account for the difference:"
        yield from (f"    {cause}" for cause in check.causes)


def _result(result: "CheckRecord | Report") -> str:
    if result.verdict == "could_not_check":
        return result.headline
    key = f", key “{result.key}”" if result.key else ""
    return f"{result.headline} (p = {result.p_value:.2g}{key})"


def _since(record: "ReportRecord", was_redone: bool) -> Iterator[str]:
    from wiremark.detect.report.method import METHOD, changes_since

    if record.method > METHOD:
        yield "The report was made by a newer method than this wiremark has. Upgrade to redo it."
    elif record.method < METHOD:
        advice = "Rely on the redone result" if was_redone else "Add --essay FILE to redo the check"
        yield f"wiremark's method has been corrected since this report. {advice}. What changed:"
        yield from (f"  - {change}" for change in changes_since(record.method))
