"""A very long text is checked in sections, so that memory does not grow with its length.

Each section pays an equal share of the error budget. They overlap, so that a passage of a few
paragraphs always lies whole within one of them.
"""

from collections.abc import Iterable

Range = tuple[int, int]

# In UTF-8, since a tokenizer may make a token of every byte. This is about 17,000 English words.
SECTION_BYTES = 100_000
_OVERLAP_CHARACTERS = 5000


def sections(text: str) -> list[Range]:
    """The code-point range of each section. Most texts are one."""
    ranges, start = [], 0
    while True:
        piece = text[start : start + SECTION_BYTES].encode()[:SECTION_BYTES]
        end = start + len(piece.decode(errors="ignore"))
        ranges.append((start, end))
        if end == len(text):
            return ranges
        start = end - _OVERLAP_CHARACTERS


def union(ranges: Iterable[Range]) -> list[Range]:
    """The same positions, as ranges that are in order and do not overlap."""
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
