"""Checking a class: every text with keys alone first, then with the assistant where needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from threading import Event

from wiremark.classroom import wording
from wiremark.classroom.overlap import Overlap
from wiremark.classroom.results import ClassFinding, Row
from wiremark.classroom.submissions import assign_to_students
from wiremark.detect.detector import Detector
from wiremark.detect.report.fields import Report
from wiremark.detect.report.wording import unavailable_sentences, untried_sentences
from wiremark.documents import Document
from wiremark.errors import MAX_CHARACTERS, InputError

MAX_ASSIGNMENT_CHARACTERS = 200_000


class ClassCheck:
    """Iterating does the work, and yields a row each time it changes. `rows` has the latest.

    Once `stop` is set, the check under way raises CancelledError.
    """

    def __init__(
        self,
        documents: Iterable[Document],
        detector: Detector,
        assignment: str | None = None,
        stop: Event | None = None,
    ) -> None:
        self.assignment = (assignment or "").strip() or None
        if len(self.assignment or "") > MAX_ASSIGNMENT_CHARACTERS:
            raise InputError(
                f"The assignment is over {MAX_ASSIGNMENT_CHARACTERS:,} characters. Give only the "
                "question, and the passages that students may quote."
            )
        self.files = assign_to_students(documents)
        if not self.files.submissions:
            raise InputError("There are no files to check. Choose the class's zip or folder.")
        self.began = datetime.now(UTC).replace(microsecond=0)
        self.rows = [
            Row(**vars(work), number=number, is_final=work.error is not None)
            for number, work in enumerate(self.files.submissions)
        ]
        self.keys = detector.keys
        self._check_text = partial(detector.check, stop=stop)
        self._overlap = Overlap(self.files.submissions, self.assignment)

    @property
    def finding(self) -> ClassFinding | None:
        return next((row.finding for row in self.rows if row.finding), None)

    @property
    def odds(self) -> list[str]:
        return wording.class_odds(sum(row.is_checked for row in self.rows))

    @property
    def untried(self) -> list[str]:
        """Which keys could not be tried, and why."""
        return self._once_each(untried_sentences)

    @property
    def caveats(self) -> list[str]:
        """What the table's empty results do not mean."""
        return [wording.NO_CLEARANCE, *self._once_each(unavailable_sentences)]

    def _once_each(self, sentences: Callable[[Report], list[str]]) -> list[str]:
        reports = (row.report for row in self.rows if row.report)
        return list(dict.fromkeys(each for report in reports for each in sentences(report)))

    def __iter__(self) -> Iterator[Row]:
        yield from [row for row in self.rows if row.is_final]
        # Rows with shared text wait for the verdict on that text, so the others go first.
        has_shared = [bool(left_out.shared) for left_out in self._overlap.left_out]
        for row in sorted(self._unfinished(), key=lambda row: has_shared[row.number]):
            yield self._update(self._first_look(row))
        # The texts likeliest to be marked go first, since the teacher is waiting for those.
        for row in sorted(self._unfinished(), key=lambda r: r.report.p_value if r.report else 1):
            yield self._update(self._finish(row))

    def close_unfinished(self) -> list[Row]:
        """Call the unfinished rows not checked, so that no provisional result stands as final."""
        return [self._update(_not_checked(row, wording.CANCELLED)) for row in self._unfinished()]

    def _unfinished(self) -> list[Row]:
        return [row for row in self.rows if not row.is_final]

    def _update(self, row: Row) -> Row:
        self.rows[row.number] = row
        return row

    def _first_look(self, row: Row) -> Row:
        row = replace(row, left_out=self._overlap.left_out[row.number])
        try:
            row = replace(row, report=(report := self._check(row, quick=True)))
        except InputError as error:
            return _not_checked(row, str(error))
        return row if report.provisional else self._finish(row)

    def _finish(self, row: Row) -> Row:
        report = row.report if row.report and not row.report.provisional else self._check(row)
        others = self._writers(row.text, report) - {row.student}
        finding = self._shared_text_finding if row.left_out.shared else None
        return replace(
            row,
            report=report,
            is_final=True,
            finding=finding if finding and row.student in finding.students else None,
            others_with_marked_text=len(others),
        )

    def _check(self, row: Row, *, quick: bool = False) -> Report:
        left_out = row.left_out.ranges
        return self._check_text(row.text, self.assignment, left_out=left_out, quick=quick)

    @cached_property
    def _shared_text_finding(self) -> ClassFinding | None:
        """The shared passages are checked as one text, so its p-value allows for all of them."""
        text = "\n\n".join(self._overlap.shared_passages())[:MAX_CHARACTERS]
        if not text:
            return None
        report = self._check_text(text, self.assignment)
        if report.verdict != "found":
            return None
        # If the mark cannot be traced to anyone's work, the finding names all who share text.
        holders = self._writers(text, report) | self._students_with_marked_parts()
        students = sorted(holders or {name for name, _ in self._shared_parts()}, key=str.casefold)
        explanation = wording.class_finding(len(students))
        return ClassFinding(wording.CLASS_FINDING, explanation, students, text, report)

    def _writers(self, text: str, report: Report) -> set[str]:
        """Everyone who handed in much of one of this text's marked passages."""
        spans = report.spans if report.verdict == "found" else []
        passages = (text[span.start : span.end] for span in spans)
        return {student for passage in passages for student in self._overlap.writers_of(passage)}

    def _students_with_marked_parts(self) -> set[str]:
        """Everyone whose part of the shared text shows a mark, as when many drafts went round."""
        return {
            student
            for student, part in self._shared_parts()
            if self._check_text(part, quick=True).verdict == "found"
        }

    def _shared_parts(self) -> Iterator[tuple[str, str]]:
        """Each submission's student, and the text of it that much of the class shares."""
        for row, left_out in zip(self.rows, self._overlap.left_out, strict=True):
            part = "\n\n".join(row.text[start:end] for start, end in left_out.shared)
            if part.strip():
                yield row.student, part


def _not_checked(row: Row, reason: str) -> Row:
    return Row(
        row.student, row.source, "", reason, row.file_notes, number=row.number, is_final=True
    )
