"""What a class's check yields: a row for each submission, and perhaps a finding about all."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wiremark.classroom import wording
from wiremark.classroom.overlap import LeftOut
from wiremark.classroom.submissions import Submission
from wiremark.detect.report.fields import Report
from wiremark.detect.report.wording import KEY_UNTRIED
from wiremark.text.phrases import Range


@dataclass(frozen=True, repr=False)
class ClassFinding:
    """Marked text that much of the class shares. It is one piece of evidence, not one each."""

    headline: str
    explanation: str
    students: list[str]
    text: str  # every shared passage, once
    report: Report


@dataclass(frozen=True, repr=False, kw_only=True)
class Row(Submission):
    """One submission: waiting, provisional, or final with either a report or an error."""

    number: int
    report: Report | None = None
    is_final: bool = False
    left_out: LeftOut = field(default_factory=lambda: LeftOut([], []))
    finding: ClassFinding | None = None  # if this student's work is part of it
    others_with_marked_text: int = 0

    @property
    def headline(self) -> str:
        return self.report.headline if self.report else wording.NOT_CHECKED

    @property
    def is_checked(self) -> bool:
        """False if the file could not be read, or a key could not be tried."""
        return not self.error and not (self.report and self.report.verdict == "could_not_check")

    @property
    def words(self) -> int:
        return len(self.text.split())

    @property
    def marked_words(self) -> int | None:
        """Zero unless the verdict is `found`, and None if the mark cannot be placed."""
        if not self.report or self.report.verdict != "found":
            return 0
        if not self.report.spans:
            return None
        return sum(len(text.split()) for text, kind in self.stretches() if kind == "marked")

    @property
    def notes(self) -> list[str]:
        return [*self.file_notes, *self.class_notes]

    @property
    def class_notes(self) -> list[str]:
        """What the class adds to the report's own explanation."""
        assigned, shared = self.left_out.from_assignment, self.left_out.shared
        notes = wording.left_out(self.words_in(assigned), self.words_in(shared))
        if self.finding:
            notes.append(wording.IN_CLASS_FINDING)
        if self.others_with_marked_text:
            notes.append(wording.also_handed_in(self.others_with_marked_text))
        return notes

    @property
    def remark(self) -> str:
        """The little that fits under the headline in a table."""
        sentences = [self.error] if self.error else []
        if self.report and self.report.key:
            sentences.append(f"Key “{self.report.key}”.")
        if self.report and not self.is_checked:
            sentences.append(KEY_UNTRIED)
        if self.finding:
            sentences.append(wording.HAS_SHARED_MARK)
        return " ".join([*sentences, *self.file_notes])

    def stretches(self) -> list[tuple[str, str | None]]:
        """All of the text, cut into stretches that are "marked", "left-out" or neither."""
        kinds = (None, "marked", "left-out")
        codes = bytearray(len(self.text))  # each character's index into `kinds`
        spans = [(span.start, span.end) for span in self.report.spans] if self.report else []
        for code, ranges in ((1, spans), (2, self.left_out.ranges)):
            for start, end in ranges:
                codes[start:end] = bytes([code]) * (end - start)
        runs = re.finditer(rb"\x00+|\x01+|\x02+", codes)
        return [(self.text[run.start() : run.end()], kinds[run[0][0]]) for run in runs]

    def to_dict(self) -> dict[str, Any]:
        identity = {"student": self.student, "source": self.source}
        if not self.report:
            return identity | {"error": self.error, "notes": self.notes}
        finding = self.finding and {
            "key": self.finding.report.key,
            "p_value": self.finding.report.p_value,
            "students": self.finding.students,
        }
        return identity | self.report.to_dict() | {"notes": self.notes, "class_finding": finding}

    def words_in(self, ranges: Iterable[Range]) -> int:
        return sum(len(self.text[start:end].split()) for start, end in ranges)
