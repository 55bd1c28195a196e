"""HTML, read as a browser shows it.

The standard library's parser takes quadratic time on unclosed tags, so one pattern cuts the page
up instead. In it, whatever is left open runs to the end and is never scanned twice.
"""

import re
from html import unescape

from wiremark.documents import refusals
from wiremark.documents.plain import read_plain
from wiremark.errors import InputError

_PIECE = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(?P<unshown>del|noscript|script|style|svg|template|title|xml)[\s>]
        .*?(?:</(?P=unshown)\s*>|\Z)
      | <(?P<closes>/?)(?P<tag>[a-z][^\s/>]*+)(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>?
      | <[!?][^>]*+>?
      | (?P<text>.[^<]*+)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_LINES = {"dd", "dt", "li", "tr"}
_BLOCKS = {
    *("article", "aside", "blockquote", "caption", "div", "dl", "figure", "footer", "header"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "hr", "main", "ol", "p", "pre", "section", "table"),
    *("td", "th", "ul"),
}
_SPACES = re.compile(r"[ \t\r\n\f]+")


def read_html(content: bytes) -> str:
    shown = ["\n"]
    breaks, preformatted = 0, False  # line breaks are owed until the next text
    for piece in _PIECE.finditer(read_plain(content)):
        if tag := (piece["tag"] or "").lower():
            preformatted = not piece["closes"] if tag == "pre" else preformatted
            owed = breaks + 1 if tag == "br" else 2 if tag in _BLOCKS else int(tag in _LINES)
            breaks = min(max(breaks, owed), 2)
        elif piece["text"]:
            text = _unescaped(piece["text"])
            if not preformatted:
                text = _SPACES.sub(" ", text)
                if breaks or shown[-1].endswith(" "):
                    text = text.lstrip(" \xa0" if breaks else " ")
            if text:
                shown += ["\n" * breaks, text]
                breaks = 0
    return "\n".join(line.rstrip() for line in "".join(shown).split("\n")).strip()


def _unescaped(text: str) -> str:
    try:
        return unescape(text)
    except ValueError:  # a character's number with thousands of digits
        raise InputError(refusals.DAMAGED) from None
