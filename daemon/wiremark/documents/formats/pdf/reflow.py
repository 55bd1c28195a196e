"""Joining a PDF's lines back into the paragraphs that were typed."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from wiremark.documents.base.paragraphs import join_paragraphs
from wiremark.documents.formats.pdf.hyphens import Hyphens

_PAGE_NUMBER = re.compile(r"\W*(?:(?:page|p\.)\W*)?\d{1,4}(?:\s*(?:of|/)\s*\d{1,4})?\W*", re.I)
_SENTENCE_END = re.compile(r"[.!?:。][\"'”’)\]*]*$")
_GAP = 1.25  # times the usual distance between lines
_MARGIN_LINES = 2  # how many lines a running header or footer may have


@dataclass(frozen=True)
class Line:
    """Distances are in points, from the page's bottom left corner."""

    text: str
    left: float
    right: float
    baseline: float

    @property
    def letter_width(self) -> float:
        return (self.right - self.left) / len(self.text)


def reflow(pages: list[list[Line]]) -> str:
    lines = _body_lines(pages)
    if not lines:
        return ""
    layout, hyphens = _Layout(lines), Hyphens([line.text for line in lines])
    paragraphs: list[list[str]] = [[]]
    for line, following in pairwise(lines):
        if breaks := layout.breaks_between(line, following):
            paragraphs[-1].append(line.text)
            paragraphs += [[] for _ in range(breaks)]
        else:
            paragraphs[-1].append(hyphens.ready_to_join(line.text, following.text))
    paragraphs[-1].append(lines[-1].text)
    return join_paragraphs(map("".join, paragraphs))


def _body_lines(pages: list[list[Line]]) -> list[Line]:
    """Drop page numbers, and the outermost lines that recur at one height on many pages."""

    def pattern(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.baseline)

    def outermost(page: list[Line], count: int) -> set[Line]:
        ordered = sorted(page, key=lambda line: line.baseline)
        return {*ordered[:count], *ordered[-count:]}

    seen = Counter(
        kind for page in pages for kind in {pattern(x) for x in outermost(page, _MARGIN_LINES)}
    )
    often = max(2, len(pages) // 3)
    kept: list[Line] = []
    for page in pages:
        margins = {x for x in outermost(page, _MARGIN_LINES) if seen[pattern(x)] >= often}
        margins |= {x for x in outermost(page, 1) if _PAGE_NUMBER.fullmatch(x.text)}
        kept += [line for line in page if line not in margins]
    return kept


class _Layout:
    """The distance between the body's lines, and where its columns end."""

    def __init__(self, lines: list[Line]) -> None:
        drops = [round(a.baseline - b.baseline) for a, b in pairwise(lines)]
        wrapped = [d for d, line in zip(drops, lines[1:], strict=True) if line.text[0].islower()]
        usual = Counter(drop for drop in wrapped or drops if drop > 0).most_common(1)
        self._leading = usual[0][0] if usual else 12
        self._leaves_gaps = any(drop > _GAP * self._leading for drop in drops)
        self._middle = (min(x.left for x in lines) + max(x.right for x in lines)) / 2
        self._margins = {}  # the right margin, by whether the column begins in the page's left half
        for side in {line.left < self._middle for line in lines}:
            rights = sorted(x.right for x in lines if (x.left < self._middle) == side)
            self._margins[side] = rights[len(rights) * 9 // 10]
        self._is_justified = sum(abs(self._space_left(x)) < 2 for x in lines) > len(lines) / 2

    def breaks_between(self, line: Line, following: Line) -> int:
        """0 where the line only wrapped, 1 where a new line was begun, 2 where a gap was left."""
        drop = line.baseline - following.baseline
        if drop > _GAP * self._leading:
            return 2
        ends_sentence = bool(_SENTENCE_END.search(line.text))
        # A ragged line was ended on purpose only if the next word would have fitted on it.
        letters = 1 if self._is_justified else 1.2 * (len(following.text.partition(" ")[0]) + 2)
        stops_short = self._space_left(line) > letters * following.letter_width
        if stops_short and (ends_sentence or not following.text[0].islower()):
            return 2 if drop < 0 and self._leaves_gaps else 1  # no gap shows after a page break
        indented = 2 < (following.left - line.left) / max(following.letter_width, 1) < 16
        return 1 if indented and ends_sentence else 0

    def _space_left(self, line: Line) -> float:
        return self._margins[line.left < self._middle] - line.right
