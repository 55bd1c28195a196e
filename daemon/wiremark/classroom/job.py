"""A class's check as a job that outlives the page that began it, and what that page is told.

A job is held in memory alone, so that no essay reaches the disk.
"""

import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from wiremark.classroom.checking import ClassCheck
from wiremark.classroom.results import ClassFinding, Row
from wiremark.classroom.submissions import SetAside
from wiremark.detect.detector import Detector
from wiremark.detect.report.fields import Report, Verdict
from wiremark.documents import Document, File, read_documents

State = Literal["reading", "checking", "done", "cancelled", "failed"]
RUNNING = ("reading", "checking")


class ClassJob:
    """One thread calls `run`. Any other may watch `state` and `changes`, or cancel."""

    def __init__(self, title: str) -> None:
        self.id = secrets.token_hex(8)
        self.title = title
        self.began = datetime.now(UTC)
        self.state: State = "reading"
        self.problem: str | None = None
        self.files_read = 0
        self.check: ClassCheck | None = None
        self.changes: list[int] = []  # a row's number for each time that it changed
        self._cancelled = threading.Event()

    def run(self, files: list[File], detector: Detector, assignment: str) -> None:
        """`files` is emptied once read, to free its memory."""
        try:
            self.check = ClassCheck(self._read(files), detector, assignment, self._cancelled)
            self.changes += range(len(self.check.rows))
            self.state = "checking"
            for row in self.check:
                self.changes.append(row.number)
                self._stop_if_cancelled()
            self.state = "done"
        except CancelledError:
            self._end("cancelled")

    def cancel(self) -> None:
        self._cancelled.set()

    def fail(self, problem: str) -> None:
        self.problem = problem
        self._end("failed")

    def _read(self, files: list[File]) -> Iterator[Document]:
        for document in read_documents(files):
            self._stop_if_cancelled()
            self.files_read += 1
            yield document
        files.clear()

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def _end(self, state: State) -> None:
        if self.check:
            self.changes += [row.number for row in self.check.close_unfinished()]
        self.state = state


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
    remark: str  # what the table says under the result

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
            remark=row.remark,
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
    # The next two are empty until the job has ended.
    finding: ClassFinding | None
    set_aside: list[SetAside]

    @classmethod
    def of(cls, job: ClassJob, since: int) -> "ClassProgress":
        # The state is read first, so that a job never seems to have ended before its last change.
        state, changes, check = job.state, len(job.changes), job.check
        has_ended, changed = state not in RUNNING, sorted(set(job.changes[since:changes]))
        return cls(
            state=state,
            title=job.title,
            problem=job.problem,
            files_read=job.files_read,
            rows=[ClassRow.of(check.rows[number]) for number in changed] if check else [],
            changes=changes,
            odds=check.odds if check else [],
            untried=check.untried if check else [],
            caveats=check.caveats if check else [],
            finding=check.finding if check and has_ended else None,
            set_aside=check.files.set_aside if check and has_ended else [],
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
