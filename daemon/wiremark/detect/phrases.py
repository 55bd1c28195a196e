"""Finding the words that one text takes from another."""

import re

import numpy as np

from wiremark.detect.cleaning import clean
from wiremark.marks.arrays import Bools, Ints
from wiremark.marks.passages import runs_of

Range = tuple[int, int]

PHRASE_WORDS = 6
# Chinese and Japanese have no spaces, so there each character stands for a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_CLOSING_MARKS = re.compile(r"[^\w\s]*")


class Phrases:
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

    def quoting(self, source: "Phrases") -> Bools:
        """Which words lie in a phrase of `source`."""
        return self.words_of(np.isin(self.hashes, source.hashes))

    def ranges_of(self, words: Bools) -> list[Range]:
        runs = runs_of(words)
        return [(int(self.starts[a]), self._past_marks(int(self.ends[b - 1]))) for a, b in runs]

    def within(self, start: int, end: int) -> Ints:
        first, last = np.searchsorted(self.starts, [start, end])
        return self.hashes[first : max(last - PHRASE_WORDS + 1, 0)]

    def _past_marks(self, end: int) -> int:
        marks = _CLOSING_MARKS.match(self.text, end)
        return marks.end() if marks else end


def quoted_ranges(text: str, source: Phrases) -> list[Range]:
    """The code-point ranges of `text` that it takes from `source`."""
    phrases = Phrases(text)
    return phrases.ranges_of(phrases.quoting(source))
