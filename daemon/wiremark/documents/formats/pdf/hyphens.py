"""Telling a typesetter's hyphens from the writer's, by how the document spells elsewhere."""

import re
from collections import Counter
from itertools import pairwise

_WORD = re.compile(r"\w+(?:-\w+)*")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_LONGEST_WORD = 60


class Hyphens:
    def __init__(self, lines: list[str]) -> None:
        self._words = Counter(word for line in lines for word in _WORD.findall(line.lower()))
        splits = [split for a, b in pairwise(lines) if (split := _split_word(a, b))]
        compounds = sum(count for word, count in self._words.items() if "-" in word)
        # A document hyphenates if more lines end in a hyphen than its compounds would explain, or
        # if a word that is split in one place is whole in another.
        self._breaks_words = len(splits) > 1 + compounds / 3 or any(
            (head + tail).lower() in self._words for head, tail in splits
        )

    def ready_to_join(self, line: str, following: str) -> str:
        """A wrapped line with a space added, a hyphen taken off, or neither."""
        if line.endswith("\xad"):
            return line[:-1]
        if split := _split_word(line, following):
            return line if self._is_compound(*split) else line[:-1]
        touches = re.fullmatch(r"\S[-–—/]", line[-2:]) or _UNSPACED_SCRIPT.match(line[-1])
        return line if touches else line + " "

    def _is_compound(self, head: str, tail: str) -> bool:
        if f"{head}-{tail}".lower() in self._words or not self._breaks_words:
            return True
        if (head + tail).lower() in self._words:
            return False
        if tail[0].isupper() and not head.isupper():
            return True
        # Each half was counted once where it stands, so a word of its own has a higher count.
        are_words = [len(half) > 3 and self._words[half.lower()] > 1 for half in (head, tail)]
        return all(are_words) or ("-" in head + tail and any(are_words))


def _split_word(line: str, following: str) -> tuple[str, str] | None:
    """The two halves, if the line ends in a hyphen between letters."""
    if not (line.endswith("-") and line[-2:-1].isalpha() and following[0].isalpha()):
        return None
    return _WORD.findall(line[-_LONGEST_WORD:])[-1], _WORD.findall(following[:_LONGEST_WORD])[0]
