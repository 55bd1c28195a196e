"""Where sentences and paragraphs end, in any script that marks them."""

import numpy as np
import regex

from wiremark.stats.arrays import Ints

_CLOSERS = r"""[\p{Pe}\p{Pf}\p{Pi}"'*_]{0,4}"""
# Chinese and Japanese put no space after a sentence. Elsewhere, a stop with no space after it is
# part of a number or an address.
_SENTENCE_END = regex.compile(
    rf"[。｡！？]{_CLOSERS}|[\p{{Sentence_Terminal}}…]{_CLOSERS}(?=\s)|\S(?= ?\n)"
)
# A line break in the middle of a sentence only wraps the line.
_PARAGRAPH_END = regex.compile(rf"\p{{Sentence_Terminal}}{_CLOSERS}(?= ?\n)|\S(?= ?\n ?\n)")


def sentence_ends(text: str) -> Ints:
    """The offset just past each sentence or line, before any space that follows it."""
    return _ends(_SENTENCE_END, text)


def paragraph_ends(text: str) -> Ints:
    """The offset just past each paragraph, before the line break."""
    return _ends(_PARAGRAPH_END, text)


def _ends(pattern: "regex.Pattern[str]", text: str) -> Ints:
    return np.fromiter((match.end() for match in pattern.finditer(text)), np.int64)
