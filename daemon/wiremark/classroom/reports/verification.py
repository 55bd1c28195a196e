"""What `wiremark verify` prints about a signed report, and about the checks that it redid."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from wiremark.classroom.reports.signed import CheckRecord, ReportRecord
from wiremark.classroom.wording import NOT_CHECKED
from wiremark.detect.report.fields import NotChecked, Report
from wiremark.detect.report.method import METHOD, changes_since
from wiremark.detect.report.wording import not_checked

if TYPE_CHECKING:  # redoing a check needs the detector, which is slow to import
    from wiremark.classroom.reports.appeal import Redone


def verification_lines(record: ReportRecord, redone: Sequence["Redone"]) -> Iterator[str]:
    yield f"For {record.student}, {record.time:%Y-%m-%d %H:%M} UTC, wiremark {record.detector}:"
    if not record.checks:
        yield f"  {NOT_CHECKED}. The report itself gives the reason."
    for check in record.checks:
        yield f"  {check.source}: {_result(check)}"
        for key in check.untried:
            yield f"    {not_checked(NotChecked(key.name, key.reason, 'key'))}".rstrip()
        yield from (f"    {note}" for note in check.notes)
    for again in redone:
        yield from _redone(again)
    yield from _method_changes(record, bool(redone))


def _redone(check: "Redone") -> Iterator[str]:
    is_same = check.report.verdict == check.recorded.verdict
    yield f"Redone, with {'the same verdict' if is_same else 'A DIFFERENT VERDICT'}:"
    yield f"  {check.recorded.source}: {_result(check.report)}"
    yield from (f"    {line}" for line in (*check.notes, *check.changes))
    if check.unexplained:
        yield (
            "  NOTHING EXPLAINS THIS: the same method, on the same text, should give the same "
            "result. Do not rely on the report until its signer has accounted for the difference."
        )
    elif check.changes:
        yield "  The report itself is unchanged. What can account for the difference:"
        yield from (f"    {cause}" for cause in check.causes)


def _result(result: CheckRecord | Report) -> str:
    if result.verdict == "could_not_check":
        return result.headline
    key = f", key “{result.key}”" if result.key else ""
    return f"{result.headline} (p = {result.p_value:.2g}{key})"


def _method_changes(record: ReportRecord, was_redone: bool) -> Iterator[str]:
    if record.method > METHOD:
        yield "The report was made by a newer method than this wiremark has. Upgrade to redo it."
    elif record.method < METHOD:
        advice = "Rely on the redone result" if was_redone else "Add --essay FILE to redo the check"
        yield f"wiremark's method has been corrected since this report. {advice}. What changed:"
        yield from (f"  - {change}" for change in changes_since(record.method))
