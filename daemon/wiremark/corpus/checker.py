"""What a worker does with a piece, in a local process or on a Ray node alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import orjson

from wiremark.corpus.pieces import Piece, Row
from wiremark.detect.check import refuse_unusable
from wiremark.detect.detector import Detector
from wiremark.detect.screen import plainly_unmarked
from wiremark.detect.verdict import Judgement
from wiremark.errors import InputError
from wiremark.keys.key import Key

Result = dict[str, object]

# Enough to make numpy's calls cheap, and few enough to stay in the processor's cache.
_CHARACTERS_AT_ONCE = 50_000
_PLAIN = Judgement("none", 1.0, None)._asdict()


@dataclass(frozen=True)
class Checked:
    lines: bytes
    tally: Counter[str]  # rows by verdict, or under "error"
    first_error: str | None
    end: int
    next_row: int


class Checker:
    def __init__(self, keys: Sequence[Key], assistant: str | None, field: str) -> None:
        self._detector = Detector(keys, assistant)
        self._screens, self._field = assistant is None, field

    def check(self, piece: Piece) -> Checked:
        results: list[Result] = []
        waiting: list[tuple[Result, str]] = []
        characters = 0
        for number, row in piece.rows():
            result: Result = {"row": number}
            results.append(result)
            try:
                waiting.append((result, text := self._text(row, result)))
            except InputError as error:
                result["error"] = str(error)
                continue
            if (characters := characters + len(text)) > _CHARACTERS_AT_ONCE:
                self._judge(waiting)
                waiting, characters = [], 0
        if waiting:
            self._judge(waiting)
        lines = b"".join(orjson.dumps(result) + b"\n" for result in results)
        tally = Counter(str(result.get("verdict", "error")) for result in results)
        errors = (f"Row {r['row']}: {r['error']}" for r in results if "error" in r)
        return Checked(lines, tally, next(errors, None), piece.end, piece.first_row + piece.count)

    def _text(self, row: Row, result: Result) -> str:
        """Also notes the row's own id in `result`."""
        if isinstance(row, InputError):
            raise row
        if isinstance(row.get("id"), str | int):
            result["id"] = row["id"]
        if not isinstance(text := row.get(self._field), str):
            raise InputError(f"It has no text under {self._field!r}. Name the field with --field.")
        refuse_unusable(text)
        return text

    def _judge(self, waiting: list[tuple[Result, str]]) -> None:
        texts = [text for _, text in waiting]
        plain = plainly_unmarked(self._detector.keys, texts) if self._screens else repeat(False)
        for (result, text), is_plain in zip(waiting, plain, strict=False):
            result |= _PLAIN if is_plain else self._detector.judge(text)._asdict()
