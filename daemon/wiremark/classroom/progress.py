"""A job as the Class page sees it."""

from dataclasses import dataclass
from datetime import datetime

from wiremark.classroom.job import RUNNING, Job, State
from wiremark.classroom.results import ClassFinding, Row
from wiremark.classroom.roll import SetAside
from wiremark.detect.report.fields import Report, Verdict


@dataclass(frozen=True, repr=False)
class ClassRow:
    """A line of the table. Until it is final, its verdict is missing or provisional."""

    number: int
    student: str
    source: str
    is_final: bool
    headline: str
    error: str | None
    verdict: Verdict | None
    p_value: float | None
    key: str | None
    words: int
    marked_words: int | None  # null for a mark that was found, but cannot be placed
    left_out_words: int
    in_finding: bool
    file_notes: list[str]  # about what was in the file, and was not checked

    @classmethod
    def of(cls, row: Row) -> "ClassRow":
        report = row.report
        return cls(
            number=row.number,
            student=row.student,
            source=row.source,
            is_final=row.is_final,
            headline=row.headline,
            error=row.error,
            verdict=report.verdict if report else None,
            p_value=report.p_value if report else None,
            key=report.key if report else None,
            words=row.words,
            marked_words=row.marked_words,
            left_out_words=row.words_in(row.left_out.ranges),
            in_finding=row.finding is not None,
            file_notes=list(row.file_notes),
        )


@dataclass(frozen=True, repr=False)
class ClassProgress:
    state: State
    title: str
    problem: str | None
    files_read: int
    rows: list[ClassRow]  # only those that changed
    changes: int  # ask with this as `since` to get the next ones
    odds: list[str]
    untried: list[str]  # which keys could not be tried, and why
    caveats: list[str]
    # These two come with the last reply.
    finding: ClassFinding | None
    set_aside: list[SetAside]

    @classmethod
    def of(cls, job: Job, since: int) -> "ClassProgress":
        # In this order, so that a job never seems to have ended before its last change.
        state, changes, check = job.state, len(job.changes), job.check
        has_ended = state not in RUNNING
        return cls(
            state=state,
            title=job.title,
            problem=job.problem,
            files_read=job.files_read,
            rows=[ClassRow.of(row) for row in job.rows_changed(since, changes)],
            changes=changes,
            odds=check.odds if check else [],
            untried=check.untried if check else [],
            caveats=check.caveats if check else [],
            finding=check.finding if check and has_ended else None,
            set_aside=check.roll.set_aside if check and has_ended else [],
        )


@dataclass(frozen=True, repr=False)
class ClassEssay:
    text: str
    report: Report | None
    notes: list[str]  # what the class adds to the explanation
    report_name: str


@dataclass(frozen=True, repr=False)
class ClassSummary:
    id: str
    title: str
    began: datetime
    state: State
