"""HTML, read as a browser shows it."""

import re
from html.parser import HTMLParser

from wiremark.documents import refusals
from wiremark.documents.plain import read_plain
from wiremark.errors import InputError

_UNSHOWN = {"del", "noscript", "script", "style", "svg", "template", "title", "xml"}
_LINES = {"br", "dd", "dt", "li", "tr"}
_BLOCKS = {
    *("article", "aside", "blockquote", "caption", "div", "dl", "figure", "footer", "header"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "hr", "main", "ol", "p", "pre", "section", "table"),
    *("td", "th", "ul"),
}
_SPACES = re.compile(r"[ \t\r\n\f]+")


def read_html(content: bytes) -> str:
    page = _Page()
    try:
        page.feed(read_plain(content))
        page.close()
    except (AssertionError, ValueError):  # how the standard parser refuses a broken declaration
        raise InputError(refusals.DAMAGED) from None
    return re.sub(r"(?<![^\S\n])[^\S\n]*+\n", "\n", "".join(page.pieces)).strip()


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._breaks = 0  # line breaks owed before the next text
        self._unshown = 0
        self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._cross(tag, +1)

    def handle_endtag(self, tag: str) -> None:
        self._cross(tag, -1)

    def _cross(self, tag: str, inward: int) -> None:
        if tag in _UNSHOWN:
            self._unshown = max(self._unshown + inward, 0)
        elif tag == "pre":
            self._preformatted = max(self._preformatted + inward, 0)
        if tag == "br":
            self._breaks = min(self._breaks + (inward > 0), 2)
        elif tag in _LINES or tag in _BLOCKS:
            self._breaks = max(self._breaks, 1 if tag in _LINES else 2)

    def handle_data(self, data: str) -> None:
        if not self._preformatted:
            data = _SPACES.sub(" ", data)
            if self._breaks or not self.pieces or self.pieces[-1].endswith(" "):
                data = data.lstrip(" \xa0" if self._breaks else " ")
        if data and not self._unshown:
            self.pieces += ["\n" * self._breaks, data]
            self._breaks = 0
