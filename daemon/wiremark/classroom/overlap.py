"""Text that is not one student's own: what comes from the assignment, and what many share.

Only the words decide what is left out, never a key, so every p-value stays exact.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiremark.classroom.roll import Submission
from wiremark.detect.cleaning import clean
from wiremark.marks.arrays import Bools, Ints

Range = tuple[int, int]

PHRASE_WORDS = 6
# Chinese and Japanese have no spaces, so there each character stands for a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_CLOSING_MARKS = re.compile(r"[^\w\s]*")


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


class _Phrases:
    """A text as its runs of six words, whatever their case, punctuation and spacing."""

    def __init__(self, text: str) -> None:
        view = clean(text).views[-1]
        words = list(_WORD.finditer(view.text))
        self.text = text
        self.starts = view.as_given([word.start() for word in words])
        self.ends = view.as_given([word.end() for word in words])
        codes = np.array([hash(word[0].casefold()) for word in words], np.int64)
        count = max(len(codes) - PHRASE_WORDS + 1, 0)
        self.hashes: Ints = np.zeros(count, np.int64)
        for place in range(PHRASE_WORDS):
            self.hashes = self.hashes * 1_000_003 + codes[place : place + count]

    def words_of(self, chosen: Bools) -> Bools:
        """Which words lie in a chosen phrase."""
        covered = np.zeros(len(self.starts), np.bool_)
        for place in range(PHRASE_WORDS):
            covered[place : place + len(chosen)] |= chosen
        return covered

    def ranges_of(self, words: Bools) -> list[Range]:
        runs = np.flatnonzero(np.diff(words, prepend=False, append=False)).reshape(-1, 2)
        return [(int(self.starts[a]), self._past_marks(int(self.ends[b - 1]))) for a, b in runs]

    def within(self, start: int, end: int) -> Ints:
        first, last = np.searchsorted(self.starts, [start, end])
        return self.hashes[first : max(last - PHRASE_WORDS + 1, 0)]

    def _past_marks(self, end: int) -> int:
        marks = _CLOSING_MARKS.match(self.text, end)
        return marks.end() if marks else end


class Overlap:
    """Which students wrote each phrase. A student's several files and attempts count once."""

    def __init__(self, submissions: Sequence[Submission], assignment: str | None) -> None:
        self._texts = [_Phrases(submission.text) for submission in submissions]
        self._assigned = np.unique(_Phrases(assignment or "").hashes)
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
        hashes = np.setdiff1d(_Phrases(passage).hashes, self._assigned)
        held = np.zeros(len(self._students), np.int64)
        for first, end in zip(*self._entries(hashes), strict=True):
            held[self._writers[first:end]] += 1
        return {self._students[n] for n in np.flatnonzero(held >= max(len(hashes) / 3, 1))}

    def _entries(self, hashes: Ints) -> tuple[Ints, Ints]:
        return np.searchsorted(self._hashes, hashes), np.searchsorted(self._hashes, hashes, "right")

    def _left_out(self, phrases: _Phrases) -> LeftOut:
        first, end = self._entries(phrases.hashes)
        quoted = phrases.words_of(np.isin(phrases.hashes, self._assigned))
        common = phrases.words_of(end - first >= much_of(len(self._students)))
        return LeftOut(phrases.ranges_of(quoted), phrases.ranges_of(common & ~quoted))
