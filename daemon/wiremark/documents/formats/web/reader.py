"""HTML, read as a browser shows it. Nothing that a page links to is fetched."""

import email
import email.policy
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from wiremark.documents.base import limits, refusals
from wiremark.documents.base import omissions as kinds
from wiremark.documents.base.appearance import BLACK, Appearance, points
from wiremark.documents.base.omissions import Omissions, close_gaps
from wiremark.documents.formats.web.css import Cascade
from wiremark.documents.formats.web.styles import Computed, compute
from wiremark.documents.plain import read_plain
from wiremark.errors import InputError

_UNSHOWN = {"head", "noscript", "script", "style", "template", "title", "xml"}
_UNSHOWN |= {"datalist", "noembed", "noframes"}
_OMITTED = {"del": kinds.DELETED, "svg": kinds.DRAWN}
_EMBEDDED = {"iframe", "frame", "object", "embed"}
_PREFORMATTED = {"pre", "textarea"}
# How many line breaks separate an element from its neighbours.
_BREAKS = {
    **dict.fromkeys(["dd", "dt", "li", "tr"], 1),
    **dict.fromkeys(["article", "aside", "blockquote", "caption", "div", "dl", "figure"], 2),
    **dict.fromkeys(["footer", "header", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "main"], 2),
    **dict.fromkeys(["ol", "p", "pre", "section", "table", "td", "textarea", "th", "ul"], 2),
}
_SPACES = re.compile(r"[ \t\r\n\f]+")
# XHTML may close these within their opening tags. HTML would read the rest of the page into them.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b([^<>]*)/>")


def read_web(suffix: str, content: bytes, omissions: Omissions) -> str:
    opening = content[:1024].lower() if suffix == "doc" else b""
    if suffix in ("mht", "mhtml") or b"mime-version:" in opening:
        return _read_archive(content, omissions)
    if suffix == "doc" and b"<html" not in opening:
        return read_plain(content)
    return _read_html(content, omissions, is_xhtml=suffix == "xhtml")


def _read_html(content: bytes, omissions: Omissions, is_xhtml: bool = False) -> str:
    markup = read_plain(content)
    if is_xhtml:
        markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup)
    return _Page(markup, omissions).read()


def _read_archive(content: bytes, omissions: Omissions) -> str:
    """A page and its pictures in one MIME message, which is how many sites fill a Word file."""
    limits.require_size(len(content), limits.MARKUP_BYTES)
    for part in email.message_from_bytes(content, policy=email.policy.default).walk():
        if part.get_content_type() == "text/html":
            page = part.get_payload(decode=True)
            return _read_html(page if isinstance(page, bytes) else b"", omissions)
    raise InputError(refusals.DAMAGED)


class _Page:
    def __init__(self, markup: str, omissions: Omissions) -> None:
        self._page = LexborHTMLParser(markup, scripting=True)
        self._omissions = omissions
        self._shown = ["\n"]
        self._breaks = 0  # the line breaks to write before the next text

    def read(self) -> str:
        cascade = Cascade(self._page)
        has_pictures = bool(self._page.css("img, svg, video, canvas"))
        root = Computed()
        if self._page.css("link[rel~=stylesheet i]"):
            root = Computed(Appearance(colour=BLACK, background=None))
        # Pages nest deeper than Python can recurse, so this keeps its own stack. A number on it is
        # the count of line breaks after an element.
        stack: list[tuple[LexborNode | None, Computed, bool] | int]
        stack = [(self._page.root, root, False)]
        while stack:
            if isinstance(entry := stack.pop(), int):
                self._add_breaks(entry)
                continue
            node, parent, is_preformatted = entry
            if node is None:
                continue
            stack.append((node.next, parent, is_preformatted))
            if node.is_text_node:
                self._write(node.text_content or "", parent, is_preformatted)
            elif node.is_element_node and (tag := node.tag or "") not in _UNSHOWN:
                style = cascade.style_of(node)
                computed = compute(parent, style, has_pictures)
                if self._enter(node, style, computed):
                    stack.append(0 if computed.base.hidden else _BREAKS.get(tag, 0))
                    is_preformatted |= tag in _PREFORMATTED
                    stack.append((node.first_child, computed, is_preformatted))
        lines = close_gaps("".join(self._shown)).split("\n")
        return "\n".join(line.rstrip() for line in lines).strip()

    def _enter(self, node: LexborNode, style: dict[str, str], computed: Computed) -> bool:
        """Handle the element itself, and return whether to read what is inside it."""
        tag, attributes = node.tag or "", node.attributes
        if tag in _OMITTED:
            parts = node.css("text, foreignObject") if tag == "svg" else [node]
            self._omissions.add(_OMITTED[tag], " ".join(part.text() for part in parts))
            return False
        if tag in _EMBEDDED:
            self._omissions.objects += 1
            return False
        if computed.base.hidden:
            if tag in _BREAKS or tag == "br":
                self._omissions.end_passage()
            return True
        if tag == "img":
            sides = (style.get(side) or f"{attributes.get(side)}px" for side in ("width", "height"))
            self._omissions.add_picture(*map(points, sides))
        elif tag == "input" and (attributes.get("type") or "text").lower() == "text":
            self._write(f" {attributes.get('value') or ''} ", computed, is_preformatted=False)
        self._add_breaks(self._breaks + 1 if tag == "br" else _BREAKS.get(tag, 0))
        return True

    def _add_breaks(self, breaks: int) -> None:
        self._breaks = min(max(self._breaks, breaks), 2)
        if breaks:
            self._omissions.end_passage()

    def _write(self, text: str, computed: Computed, is_preformatted: bool) -> None:
        text = self._omissions.keep_visible(text, computed.appearance)
        if self._breaks and text in (kinds.GAP, kinds.JOIN):
            return
        if not is_preformatted:
            text = _SPACES.sub(" ", text)
            if self._breaks or self._shown[-1].endswith(" "):
                text = text.lstrip(" \xa0" if self._breaks else " ")
        if text:
            self._shown += ["\n" * self._breaks, text]
            self._breaks = 0
