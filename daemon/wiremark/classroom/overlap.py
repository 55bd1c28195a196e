"""Text that is not one student's own: what comes from the assignment, and what many share.

Only the words decide what is left out, never a key, so every p-value stays exact.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiremark.classroom.roll import Submission
from wiremark.detect.phrases import Phrases, Range
from wiremark.marks.arrays import Ints


def much_of(students: int) -> int:
    """How many must share a phrase for it to be the class's. Two are always two students."""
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
    """Which students wrote each phrase. A student's several files and attempts count once."""

    def __init__(self, submissions: Sequence[Submission], assignment: str | None) -> None:
        self._texts = [Phrases(submission.text) for submission in submissions]
        self._assigned = Phrases(assignment or "")
        by_student: dict[str, list[Ints]] = {}
        for submission, phrases in zip(submissions, self._texts, strict=True):
            if not submission.error:
                by_student.setdefault(submission.student, []).append(phrases.hashes)
        self._students = list(by_student)
        written = [np.unique(np.concatenate(hashes)) for hashes in by_student.values()]
        hashes = np.concatenate([np.zeros(0, np.int64), *written])
        order = np.argsort(hashes)
        self._hashes = hashes[order]
        self._writers = np.repeat(np.arange(len(written)), [len(w) for w in written])[order]
        self.left_out = [self._left_out(phrases) for phrases in self._texts]

    def shared_passages(self) -> list[str]:
        """What many share and the assignment lacks, each passage once, in its longest copy."""
        copies = [
            (phrases, start, end)
            for phrases, left_out in zip(self._texts, self.left_out, strict=True)
            for start, end in left_out.shared
        ]
        passages, seen = [], set[int]()
        for phrases, start, end in sorted(copies, key=lambda copy: copy[1] - copy[2]):
            hashes = set(phrases.within(start, end).tolist())
            if len(hashes - seen) > len(hashes) / 2:
                passages.append(phrases.text[start:end])
                seen |= hashes
        return passages

    def writers_of(self, passage: str) -> set[str]:
        """The students whose work holds a third or more of a passage's own phrases."""
        hashes = np.setdiff1d(Phrases(passage).hashes, self._assigned.hashes)
        held = np.zeros(len(self._students), np.int64)
        for first, end in zip(*self._entries(hashes), strict=True):
            held[self._writers[first:end]] += 1
        return {self._students[n] for n in np.flatnonzero(held >= max(len(hashes) / 3, 1))}

    def _entries(self, hashes: Ints) -> tuple[Ints, Ints]:
        return np.searchsorted(self._hashes, hashes), np.searchsorted(self._hashes, hashes, "right")

    def _left_out(self, phrases: Phrases) -> LeftOut:
        first, end = self._entries(phrases.hashes)
        quoted = phrases.quoting(self._assigned)
        common = phrases.words_of(end - first >= much_of(len(self._students)))
        return LeftOut(phrases.ranges_of(quoted), phrases.ranges_of(common & ~quoted))
