"""An RTF file's body, as it reads with all tracked changes accepted.

Styles need no looking up, because RTF repeats a style's formatting wherever the style is used.
"""

import re
from dataclasses import dataclass, field, replace

from wiremark.documents.base import limits, refusals
from wiremark.documents.base import omissions as kinds
from wiremark.documents.base.appearance import WHITE, Appearance, Colour
from wiremark.documents.base.format import FileInput, Format
from wiremark.documents.base.omissions import Omissions
from wiremark.documents.base.paragraphs import join_paragraphs, join_surrogates
from wiremark.errors import InputError

_PIECE = re.compile(
    rb"""\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})?\ ?
       | (?P<text>(?:[^\\{}]++|\\'[0-9a-fA-F]{2})++)
       | \\(?P<symbol>.?)
       | [{}]""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPED_BYTE = re.compile(rb"\\'(..)|[\r\n]")
_CHARACTERS = {
    **dict.fromkeys(["par", "line", "cell", "nestcell", "page", "sect", "\n", "\r"], "\n"),
    **{"tab": "\t", "~": "\xa0", "_": "-", "\\": "\\", "{": "{", "}": "}", "bullet": "•"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    **{"endash": "–", "emdash": "—", "enspace": " ", "emspace": " "},
}
# The code page of each of a font's character sets.
_CODE_PAGES = {0: 1252, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_CODE_PAGES |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}

# A destination is a control word that says what the rest of its group is.
_TEXT_BOXES = {"shptxt", "dptxbxtext"}
_OMITTED = {
    **{kind + side: kinds.MARGINS for kind in ("header", "footer") for side in ("", "l", "r", "f")},
    **{"footnote": kinds.FOOTNOTES, "annotation": kinds.COMMENTS},
}
_SHAPES = {"shpinst", "do", "background"}
_DESTINATIONS = {*_TEXT_BOXES, *_OMITTED, *_SHAPES, "colortbl", "pict", "shppict", "sn", "sv"}
# shprslt, nonshppict and nonesttables repeat something for older readers.
_SKIPPED = {"fonttbl", "stylesheet", "info", "object", "fldinst"}
_SKIPPED |= {"shprslt", "nonshppict", "nonesttables"}

# The control words that set a value until it is changed or reset, and the words that reset them.
_CHARACTER_FORMATS = {"v", "deleted", "fs", "cf", "cb", "chcbpat", "highlight", "outl"}
_PARAGRAPH_FORMATS = {"cbpat", "intbl", "itap"}
_PICTURE_SIZES = {"picwgoal", "pichgoal", "picscalex", "picscaley"}
_FORMATS = _CHARACTER_FORMATS | _PARAGRAPH_FORMATS | _PICTURE_SIZES
_RESETS = {"plain": _CHARACTER_FORMATS, "pard": _PARAGRAPH_FORMATS}
_TWIPS_PER_POINT = 20


@dataclass
class _Group:
    destination: str | None = "body"  # None while the group is skipped
    written: list[str] = field(default_factory=list)  # shared by all groups of one destination
    formats: dict[str, int] = field(default_factory=dict)  # replaced, and never changed in place
    shape: dict[str, str] = field(default_factory=dict)  # the enclosing shape's properties
    font: int = 0
    fallback_bytes: int = 1  # how many follow each Unicode character, for readers that lack it


def read_rtf(file: FileInput) -> str:
    limits.require_size(len(file.content), limits.MARKUP_BYTES)
    reader, place = _Reader(file.omissions), 0
    while piece := _PIECE.match(file.content, place):
        place = piece.end()
        if piece["word"] == b"bin":
            place += abs(int(piece["number"] or 0))
        elif reader.take(piece):
            return join_paragraphs(join_surrogates("".join(reader.body)).split("\n"))
    raise InputError(refusals.DAMAGED)


FORMAT = Format(read_rtf, openings=(b"{\\rtf",), any_name=True)


class _Reader:
    def __init__(self, omissions: Omissions) -> None:
        self.body: list[str] = []
        self._omissions = omissions
        self._groups = [_Group(written=self.body)]
        self._usual_code_page = 1252
        self._code_pages: dict[int, int] = {}
        self._to_skip = 0
        self._is_optional = False  # after \*, an unknown word means that its group is skipped
        self._property = ""  # the name of the shape's property whose value comes next
        self._colours: list[Colour | None] = []
        self._channels: dict[str, int] = {}
        self._page: Colour | None = WHITE
        self._cells = [0]  # the colour of each cell in the table's row
        self._cell = 0

    def take(self, piece: re.Match[bytes]) -> bool:
        """Handle one piece of the file. Returns True once the outermost group has closed."""
        if piece[0] == b"{":
            self._groups.append(replace(self._groups[-1]))
            if len(self._groups) > limits.MARKUP_DEPTH:
                raise InputError(refusals.DAMAGED)
        elif piece[0] == b"}":
            closed = self._groups.pop()
            self._to_skip = 0
            if closed.written is not self._groups[-1].written:
                self._finish(closed)
        elif piece["text"]:
            self._write_bytes(piece["text"])
        else:
            name = (piece["word"] or piece["symbol"]).decode("latin-1")
            self._control_word(name, int(piece["number"] or 1))
        return len(self._groups) == 1

    def _control_word(self, name: str, number: int) -> None:
        group = self._groups[-1]
        is_optional, self._is_optional = self._is_optional, name == "*"
        if name == "f":
            group.font = number
        elif name == "fcharset" and number in _CODE_PAGES:
            self._code_pages[group.font] = _CODE_PAGES[number]
        elif group.destination is None:
            return
        elif name in _DESTINATIONS:
            self._begin(group, name)
        elif name in _SKIPPED or is_optional:
            group.destination = None
            if name == "object":
                self._omissions.objects += 1
        elif name == "uc":
            group.fallback_bytes = max(number, 0)
        elif name == "ansicpg" and number in _CODE_PAGES.values():
            self._usual_code_page = number
        elif name in _FORMATS:
            group.formats = group.formats | {name: number}
        elif name in _RESETS:
            group.formats = {k: v for k, v in group.formats.items() if k not in _RESETS[name]}
        elif name in ("red", "green", "blue"):
            self._channels[name] = number
        elif name == "u":
            self._write(chr(number % 65536))
            self._to_skip = group.fallback_bytes
        else:
            self._follow_table(name, number)
            self._write(_CHARACTERS.get(name, ""))

    def _follow_table(self, name: str, number: int) -> None:
        """A row lists its cells' colours first, and then gives their text in the same order."""
        match name:
            case "trowd":
                self._cells = [0]
            case "clcbpat":
                self._cells[-1] = number
            case "cellx":
                self._cells.append(0)
            case "cell":
                self._cell += 1
            case "row":
                self._cell = 0

    def _begin(self, group: _Group, destination: str) -> None:
        if destination in _TEXT_BOXES:
            group.formats = {}
        elif destination in _SHAPES and group.destination != "background":
            group.shape = {}
        group.destination, group.written = destination, []

    def _finish(self, group: _Group) -> None:
        text = "".join(group.written)
        match group.destination:
            case "sn":
                self._property = text.strip()
            case "sv":
                group.shape[self._property] = text.strip()
            case "background":
                self._page = _fill(group.shape, WHITE)
            case "shpinst":
                self._omissions.add(kinds.DRAWN, group.shape.get("gtextUNICODE", ""))
                if group.shape.get("fBehindDocument") == "1":
                    self._page = None
            case "pict":
                width, height = (
                    group.formats.get(goal, 1e9) / _TWIPS_PER_POINT * group.formats.get(scale, 100)
                    for goal, scale in (("picwgoal", "picscalex"), ("pichgoal", "picscaley"))
                )
                self._omissions.add_picture(width / 100, height / 100)
            case destination if destination in _OMITTED:
                self._omissions.add(_OMITTED[destination], text)
            case destination if destination in _TEXT_BOXES:
                self._place_box(text)

    def _place_box(self, text: str) -> None:
        """A box's text goes before the paragraph that anchors it, so that no sentence is cut."""
        if margins := [g.destination for g in self._groups if g.destination in _OMITTED]:
            self._omissions.add(_OMITTED[margins[0]], text)
            return
        start = len(self.body)
        while start and not self.body[start - 1].endswith("\n"):
            start -= 1
        self.body.insert(start, text.removesuffix("\n") + "\n")

    def _write_bytes(self, escaped: bytes) -> None:
        group = self._groups[-1]
        if group.destination == "colortbl":
            for _ in range(escaped.count(b";")):
                colour = tuple(self._channels.get(name, 0) for name in ("red", "green", "blue"))
                self._colours.append(colour if self._channels else None)
                self._channels = {}
        elif group.destination not in (None, "pict"):
            raw = _ESCAPED_BYTE.sub(lambda byte: bytes.fromhex((byte[1] or b"").decode()), escaped)
            code_page = self._code_pages.get(group.font, self._usual_code_page)
            self._write(raw[self._to_skip :].decode(f"cp{code_page}", "replace"))
            self._to_skip = max(self._to_skip - len(raw), 0)

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if not text:
            return
        if group.formats.get("deleted"):
            self._omissions.extend(kinds.DELETED, text)
        elif group.destination == "body" or group.destination in _TEXT_BOXES:
            kept = self._omissions.keep_visible(text, self._appearance(group))
            group.written.append("\n" if text == "\n" else kept)
        else:
            group.written.append(text)

    def _appearance(self, group: _Group) -> Appearance:
        formats = group.formats
        background = self._page if group.destination == "body" else _fill(group.shape, None)
        if formats.get("itap", 1) > 1:
            background = None  # a nested table's colours come only after its text
        elif formats.get("intbl") and self._cell < len(self._cells):
            background = self._shade(background, self._cells[self._cell])
        # macOS writes white as `cb` to mean that the letters have no background of their own.
        is_shaded = self._shade(WHITE, formats.get("cb", 0)) != WHITE
        for name in ("cbpat", "cb" if is_shaded else "chcbpat", "highlight"):
            background = self._shade(background, formats.get(name, 0))
        return Appearance(
            hidden=bool(formats.get("v")),
            size=formats.get("fs", 24) / 2,
            colour=None if formats.get("outl") else self._shade(None, formats.get("cf", 0)),
            background=background,
        )

    def _shade(self, otherwise: Colour | None, index: int) -> Colour | None:
        """The colour with this number. Number 0 means that none was chosen."""
        return (self._colours[index] if 0 < index < len(self._colours) else None) or otherwise


def _fill(shape: dict[str, str], behind: Colour | None) -> Colour | None:
    if shape.get("fFilled") == "0":
        return behind
    code = shape.get("fillColor", str(0xFFFFFF))
    if shape.get("fillType", "0") != "0" or not re.fullmatch(r"[0-9]{1,8}", code):
        return None
    return tuple((int(code) & 0xFFFFFF).to_bytes(3, "little"))
