"""RTF, in one pass: the body as it reads with all tracked changes accepted."""

import re
from dataclasses import dataclass, replace

from wiremark.documents import limits, refusals
from wiremark.documents.paragraphs import join_paragraphs
from wiremark.documents.plain import with_halves_joined
from wiremark.errors import InputError

_PIECE = re.compile(
    rb"""\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})?\ ?
       | (?P<text>(?:[^\\{}]++|\\'[0-9a-fA-F]{2})++)
       | \\(?P<symbol>.?)
       | [{}]""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPED_BYTE = re.compile(rb"\\'(..)|[\r\n]")
_NOT_BODY = re.compile(
    r"\*|fonttbl|colortbl|stylesheet|info|pict|object|fldinst|footnote|(?:head|foot)er[lrf]?"
)
_CHARACTERS = {
    **dict.fromkeys(["par", "line", "cell", "page", "sect", "\n", "\r"], "\n"),
    **{"tab": "\t", "~": "\xa0", "_": "-", "\\": "\\", "{": "{", "}": "}", "bullet": "•"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    **{"endash": "–", "emdash": "—", "enspace": " ", "emspace": " "},
}
# A font's character set, to its code page.
_CODE_PAGES = {0: 1252, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_CODE_PAGES |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}


@dataclass
class _Group:
    is_body: bool = True
    is_deleted: bool = False
    font: int = 0
    stand_ins: int = 1  # how many bytes follow a Unicode character, for readers that lack it

    @property
    def is_read(self) -> bool:
        return self.is_body and not self.is_deleted


def read_rtf(content: bytes) -> str:
    limits.require_size(len(content), limits.MARKUP_BYTES)
    reader, place = _Reader(), 0
    while piece := _PIECE.match(content, place):
        place = piece.end()
        if piece["word"] == b"bin":
            place += abs(int(piece["number"] or 0))
        elif reader.take(piece):
            return join_paragraphs(with_halves_joined("".join(reader.written)).split("\n"))
    raise InputError(refusals.DAMAGED)


class _Reader:
    def __init__(self) -> None:
        self.written: list[str] = []
        self._groups = [_Group()]
        self._usual_code_page = 1252
        self._code_pages: dict[int, int] = {}
        self._to_skip = 0

    def take(self, piece: re.Match[bytes]) -> bool:
        """True once the outermost group has closed."""
        if piece[0] == b"{":
            self._groups.append(replace(self._groups[-1]))
            if len(self._groups) > limits.MARKUP_DEPTH:
                raise InputError(refusals.DAMAGED)
        elif piece[0] == b"}":
            self._groups.pop()
            self._to_skip = 0
        elif piece["text"]:
            self._write_bytes(piece["text"])
        else:
            name = (piece["word"] or piece["symbol"]).decode("latin-1")
            self._obey(name, int(piece["number"] or 1))
        return len(self._groups) == 1

    def _obey(self, name: str, number: int) -> None:
        group = self._groups[-1]
        if name == "f":
            group.font = number
        elif name == "uc":
            group.stand_ins = max(number, 0)
        elif name == "fcharset" and number in _CODE_PAGES:
            self._code_pages[group.font] = _CODE_PAGES[number]
        elif name == "ansicpg" and number in _CODE_PAGES.values():
            self._usual_code_page = number
        elif _NOT_BODY.fullmatch(name):
            group.is_body = False
        elif name in ("deleted", "plain"):
            group.is_deleted = name == "deleted" and number != 0
        elif group.is_read and name == "u":
            self.written.append(chr(number % 65536))
            self._to_skip = group.stand_ins
        elif group.is_read and name in _CHARACTERS:
            self.written.append(_CHARACTERS[name])

    def _write_bytes(self, escaped: bytes) -> None:
        group = self._groups[-1]
        if group.is_read:
            raw = _ESCAPED_BYTE.sub(lambda byte: bytes.fromhex((byte[1] or b"").decode()), escaped)
            code_page = self._code_pages.get(group.font, self._usual_code_page)
            self.written.append(raw[self._to_skip :].decode(f"cp{code_page}", "replace"))
            self._to_skip = max(self._to_skip - len(raw), 0)
