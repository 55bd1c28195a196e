"""Text that is not one student's own: what comes from the assignment, and what many share.

Only the words decide what is left out, never a key, so every p-value stays exact.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiremark.classroom.submissions import Submission
from wiremark.text.copies import Sources, joined
from wiremark.text.phrases import Phrases, Range
from wiremark.text.words import WordList


def sharing_threshold(students: int) -> int:
    """How many students must share a phrase for it to be left out: a fifth, from 3 to 10.

    It is never 2, so that two students who hand in one marked draft are both found.
    """
    return min(max(math.ceil(students / 5), 3), 10)


@dataclass(frozen=True)
class LeftOut:
    """Code-point ranges of one text, none overlapping another."""

    from_assignment: list[Range]
    shared: list[Range]

    @property
    def ranges(self) -> list[Range]:
        return sorted(self.from_assignment + self.shared)


class Overlap:
    """Which students wrote each passage. A student's several files and attempts count once."""

    def __init__(self, submissions: Sequence[Submission], assignment: str | None) -> None:
        self._texts = [Phrases(submission.text) for submission in submissions]
        self._assigned = Phrases(assignment or "")
        by_student: dict[str, list[WordList]] = {}
        for submission, phrases in zip(submissions, self._texts, strict=True):
            if not submission.error:
                by_student.setdefault(submission.student, []).append(phrases.words)
        self._students = list(by_student)
        self._work = Sources([joined(texts) for texts in by_student.values()])
        self.left_out = [self._left_out(phrases) for phrases in self._texts]

    def shared_passages(self) -> list[str]:
        """The longest copy of each passage that many share, unless it is from the assignment."""
        copies = [
            (phrases.text[start:end], phrases.within(start, end))
            for phrases, left_out in zip(self._texts, self.left_out, strict=True)
            for start, end in left_out.shared
        ]
        copies.sort(key=lambda copy: -len(copy[0]))
        longest_first = Sources([words for _, words in copies])
        return [
            passage
            for number, (passage, words) in enumerate(copies)
            if longest_first.held(words, among=number).sum() < len(words) / 2
        ]

    def writers_of(self, passage: str) -> set[str]:
        """The students whose work holds a third or more of a passage, the assignment aside."""
        phrases = Phrases(passage)
        # How many of the words before each position are not quoted from the assignment.
        own_before = np.append(0, np.cumsum(~phrases.quoting(self._assigned)))
        writers, firsts, ends = self._work.copies_in(phrases.words, len(self._students)).T
        held = np.bincount(writers, own_before[ends] - own_before[firsts])
        return {self._students[n] for n in np.flatnonzero(held >= max(own_before[-1] / 3, 1))}

    def _left_out(self, phrases: Phrases) -> LeftOut:
        quoted = phrases.quoting(self._assigned)
        common = phrases.passages_of(
            self._work.held(phrases.words, sharing_threshold(len(self._students)))
        )
        return LeftOut(phrases.ranges_of(quoted), phrases.ranges_of(common & ~quoted))
