"""Word and OpenDocument text: the body as it reads with all tracked changes accepted."""

import re

from wiremark.documents import refusals
from wiremark.documents.package import Listener, Package
from wiremark.documents.paragraphs import join_paragraphs
from wiremark.errors import InputError

_WIDEST_SPACE = 40


def read_office(content: bytes) -> str:
    """Either format, since pupils rename one to the other to get past an upload form."""
    package = Package(content)
    body: _Body
    if "content.xml" in package.names or "encrypted-package" in package.names:
        if b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise InputError(refusals.LOCKED)
        package.parse("content.xml", body := _OpenDocument())
    else:
        # Word on the web calls it document2.xml.
        mains = [name for name in package.names if re.fullmatch(r"word/document\d*\.xml", name)]
        if not mains:
            raise InputError(refusals.UNKNOWN)
        package.parse(mains[0], body := _Word())
    text = join_paragraphs(body.paragraphs)
    if not text.strip() and any("media/" in name or "Pictures/" in name for name in package.names):
        raise InputError(refusals.PICTURE)
    return text


class _Body(Listener):
    """Paragraphs nest where one anchors a text box, whose text then comes before it."""

    characters: dict[str, str]

    def __init__(self) -> None:
        self.paragraphs: list[str] = []
        self._unfinished: list[list[str]] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name in ("p", "h"):
            self._unfinished.append([])
        elif name in self.characters:
            self.write(self.characters[name])

    def end(self, name: str) -> None:
        if name in ("p", "h"):
            self.paragraphs.append("".join(self._unfinished.pop()))

    def write(self, text: str) -> None:
        if self._unfinished:
            self._unfinished[-1].append(text)


class _Word(_Body):
    # Fallback repeats a text box for older readers, and pPr lists tab stops as `tab`.
    ignored = frozenset({"del", "moveFrom", "Fallback", "pPr", "rt"})
    characters = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}  # noqa: RUF012

    def text(self, text: str, within: str) -> None:
        if within == "t":
            self.write(text)


class _OpenDocument(_Body):
    ignored = frozenset({"tracked-changes", "annotation", "note", "desc", "title", "binary-data"})
    characters = {"tab": "\t", "line-break": "\n"}  # noqa: RUF012

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "s":
            self.write(" " * min(int(attributes.get("text:c", 1)), _WIDEST_SPACE))
        super().start(name, attributes)

    def text(self, text: str, within: str) -> None:
        self.write(re.sub(r"[ \t\r\n]+", " ", text))
