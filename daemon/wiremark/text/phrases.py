"""Finding the words that one text takes from another."""

import re
from functools import cached_property

import numpy as np

from wiremark.stats.arrays import Bools
from wiremark.stats.passages import runs_of
from wiremark.text.cleaning import clean
from wiremark.text.copies import PHRASE_SIZE, Sources
from wiremark.text.words import WordList, words_in

Range = tuple[int, int]

_CLOSING_MARKS = re.compile(r"[^\w\s]*")


class Phrases:
    """A text as its words, to be compared with other texts."""

    def __init__(self, text: str) -> None:
        self.text, self._view = text, clean(text).views[-1]
        self.words, self._starts, self._ends = words_in(self._view.text)

    @cached_property
    def _as_source(self) -> Sources:
        return Sources([self.words])

    def quoting(self, source: "Phrases") -> Bools:
        """Which words are taken from `source`, with those written into its blanks."""
        return self.passages_of(source._as_source.held(self.words))

    def passages_of(self, copied: Bools) -> Bools:
        """The copied words, joined across gaps of less than a phrase, without shorter scraps.

        A few words between two copies are likely the source's too: a short sentence, or a blank
        that was filled in correctly.
        """
        sizes = np.append(0, self.words["size"].cumsum(dtype=np.int32))
        passages = copied.copy()
        for first, end in runs_of(~copied):
            if first > 0 and end < len(copied) and sizes[end] - sizes[first] < PHRASE_SIZE:
                passages[first:end] = True
        for first, end in runs_of(passages):
            passages[first:end] = sizes[end] - sizes[first] >= PHRASE_SIZE
        return passages

    def ranges_of(self, words: Bools) -> list[Range]:
        """The code-point ranges of the chosen words, each with its closing punctuation."""
        firsts, ends = runs_of(words).T
        starts, ends = map(self._view.as_given, (self._starts[firsts], self._ends[ends - 1]))
        return list(zip(starts.tolist(), map(self._past_marks, ends.tolist()), strict=True))

    def within(self, start: int, end: int) -> WordList:
        """The words that start in a code-point range."""
        edges = np.array([self._view.from_given(start), self._view.from_given(end)], np.int32)
        first, last = np.searchsorted(self._starts, edges)
        return self.words[first:last]

    def _past_marks(self, end: int) -> int:
        marks = _CLOSING_MARKS.match(self.text, end)
        return marks.end() if marks else end


def quoted_ranges(text: str, source: Phrases) -> list[Range]:
    """The code-point ranges of `text` that it takes from `source`."""
    phrases = Phrases(text)
    return phrases.ranges_of(phrases.quoting(source))
