"""From lines set on pages back to the paragraphs that were typed."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from wiremark.documents.paragraphs import join_paragraphs

_PAGE_NUMBER = re.compile(r"\W*(?:(?:page|p\.)\W*)?\d{1,4}(?:\s*(?:of|/)\s*\d{1,4})?\W*", re.I)
_SENTENCE_END = re.compile(r"[.!?:。][\"'”’)\]*]*$")
_WORD = re.compile(r"\w+(?:-\w+)*")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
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
    lines = _without_furniture(pages)
    if not lines:
        return ""
    setting, hyphens = _Setting(lines), _Hyphens(lines)
    paragraphs: list[list[str]] = [[]]
    for line, following in pairwise(lines):
        if breaks := setting.breaks_between(line, following):
            paragraphs[-1].append(line.text)
            paragraphs += [[] for _ in range(breaks)]
        else:
            paragraphs[-1].append(hyphens.ready_to_join(line.text, following.text))
    paragraphs[-1].append(lines[-1].text)
    return join_paragraphs(map("".join, paragraphs))


def _without_furniture(pages: list[list[Line]]) -> list[Line]:
    """Drop page numbers, and the outermost lines that recur at one height on many pages."""

    def likeness(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.baseline)

    def outermost(page: list[Line], count: int) -> set[Line]:
        ordered = sorted(page, key=lambda line: line.baseline)
        return {*ordered[:count], *ordered[-count:]}

    seen = Counter(
        kind for page in pages for kind in {likeness(x) for x in outermost(page, _MARGIN_LINES)}
    )
    often = max(2, len(pages) // 3)
    kept: list[Line] = []
    for page in pages:
        furniture = {x for x in outermost(page, _MARGIN_LINES) if seen[likeness(x)] >= often}
        furniture |= {x for x in outermost(page, 1) if _PAGE_NUMBER.fullmatch(x.text)}
        kept += [line for line in page if line not in furniture]
    return kept


class _Setting:
    """How the body is set: the distance between its lines, and where its columns end."""

    def __init__(self, lines: list[Line]) -> None:
        drops = [round(a.baseline - b.baseline) for a, b in pairwise(lines)]
        wrapped = [d for d, line in zip(drops, lines[1:], strict=True) if line.text[0].islower()]
        usual = Counter(drop for drop in wrapped or drops if drop > 0).most_common(1)
        self._leading = usual[0][0] if usual else 12
        self._middle = (min(x.left for x in lines) + max(x.right for x in lines)) / 2
        self._margins = {}
        for side in {line.left < self._middle for line in lines}:
            rights = sorted(x.right for x in lines if (x.left < self._middle) == side)
            self._margins[side] = rights[len(rights) * 9 // 10]

    def breaks_between(self, line: Line, following: Line) -> int:
        """0 where the line only wrapped, 1 where a new line was begun, 2 where a gap was left."""
        drop = line.baseline - following.baseline
        if drop > 1.25 * self._leading:
            return 2
        ends_sentence = bool(_SENTENCE_END.search(line.text))
        room = self._margins[line.left < self._middle] - line.right
        next_word = following.text.partition(" ")[0]
        stops_short = room > (len(next_word) + 2) * following.letter_width * 1.2
        if stops_short and (ends_sentence or not following.text[0].islower()):
            return 1 if drop > 0 else 2
        indented = 2 < (following.left - line.left) / max(following.letter_width, 1) < 16
        return int(indented and ends_sentence)


class _Hyphens:
    """Tells the typesetter's hyphens from the writer's, by how the document spells elsewhere."""

    def __init__(self, lines: list[Line]) -> None:
        self._words = Counter(word for x in lines for word in _WORD.findall(x.text.lower()))
        splits = [split for a, b in pairwise(lines) if (split := _split_word(a.text, b.text))]
        compounds = sum(count for word, count in self._words.items() if "-" in word)
        # Most word processors break no words, and then few of the writer's hyphens end a line.
        self._typeset = len(splits) > 1 + compounds / 3 or any(
            head + tail in self._words for head, tail in splits
        )

    def ready_to_join(self, line: str, following: str) -> str:
        if line.endswith("\xad"):
            return line[:-1]
        if split := _split_word(line, following):
            return line if self._is_compound(*split) else line[:-1]
        touches = re.search(r"\S[-–—/]$", line[-2:]) or _UNSPACED_SCRIPT.match(line[-1])
        return line if touches else line + " "

    def _is_compound(self, head: str, tail: str) -> bool:
        if f"{head}-{tail}" in self._words or not self._typeset:
            return True
        # Each half was counted once where it stands, so a word of its own has a higher count.
        both_are_words = min(self._words[head], self._words[tail]) > 1
        return head + tail not in self._words and both_are_words and min(len(head), len(tail)) > 3


def _split_word(line: str, following: str) -> tuple[str, str] | None:
    """The two halves, if the line ends in a hyphen that might be the typesetter's."""
    head = re.search(r"[^\W\d]+(?=-$)", line[-40:]) if line.endswith("-") else None
    tail = re.match(r"[^\W\d]+", following)
    return (head[0].lower(), tail[0].lower()) if head and tail and tail[0].islower() else None
