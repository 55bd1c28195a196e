"""A Word document's body, as it reads with all tracked changes accepted."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from wiremark.documents.base import omissions as kinds
from wiremark.documents.base import refusals
from wiremark.documents.base.appearance import WHITE, Appearance, Colour, hex_colour, points
from wiremark.documents.base.format import FileInput
from wiremark.documents.base.paragraphs import join_paragraphs
from wiremark.documents.formats.office.drawings import EMU_PER_POINT, Theme, shape_fill
from wiremark.documents.formats.office.package import Package, attribute, number, office_text
from wiremark.documents.formats.office.word_styles import Styles, is_on, shade
from wiremark.errors import InputError

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Fallback repeats a text box for older readers, pPr lists tab stops as `tab`, and rt is a
# pronunciation guide.
_IGNORED = {"moveFrom", "Fallback", "pPr", "rPr", "rt"}
_OTHER_PARTS = {
    **dict.fromkeys(["footnotes", "endnotes"], kinds.FOOTNOTES),
    **dict.fromkeys(["header", "footer"], kinds.MARGINS),
    "comments": kinds.COMMENTS,
}
_VML_SHAPES = {"shape", "rect", "roundrect", "oval"}  # how older versions of Word draw
_TALLEST_HEADER = 150  # points; a drawing that is taller reaches down behind the body


def read_word(package: Package, part: str, document: Element, file: FileInput) -> str:
    backdrops = _backdrops(document)
    for kind, heading in _OTHER_PARTS.items():
        for other in map(package.parse, package.related(part, kind)):
            file.omissions.add(heading, office_text(other))
            if kind == "header":
                backdrops += [b for b in _backdrops(other) if _size(b)[1] > _TALLEST_HEADER]
    page: Colour | None = hex_colour(attribute(document, "background", "color")) or WHITE
    if document.find("background//fill") is not None or backdrops:
        page = None
    drawings = sum(element.tag in ("wsp", "pic") for element in document.iter())
    body = _Body(package, part, file, may_overlap=drawings > 1)
    body.read(document, Appearance(background=page), [], None, None)
    return join_paragraphs(body.paragraphs)


def _backdrops(root: Element) -> list[Element]:
    """The pictures and filled shapes that lie behind the text of the page."""

    def is_painted(shape: Element) -> bool:
        return shape.tag == "pic" or (shape.tag == "wsp" and shape_fill(shape) is not None)

    return [
        anchor
        for anchor in root.iter("anchor")
        if is_on(anchor.get("behindDoc", "0"))
        and anchor.find("wrapNone") is not None
        and any(map(is_painted, anchor.iter()))
    ]


def _size(drawing: Element) -> tuple[float, float]:
    width, height = (number(attribute(drawing, ".//extent", side)) for side in ("cx", "cy"))
    return width / EMU_PER_POINT, height / EMU_PER_POINT


class _Body:
    """Collects paragraphs. A text box's come before the paragraph that anchors the box."""

    def __init__(self, package: Package, part: str, file: FileInput, may_overlap: bool) -> None:
        self.paragraphs: list[str] = []
        self._package, self._links = package, package.relationships(part)
        self._omissions, self._read_embedded = file.omissions, file.read_embedded
        self._may_overlap = may_overlap  # whether a text box could lie over another drawing
        self._theme = Theme(package.parse_related(part, "theme"))
        self._styles = Styles(package.parse_related(part, "styles"), self._theme)

    def read(
        self,
        element: Element,
        around: Appearance,
        written: list[str],
        table: Element | None,
        paragraph: Element | None,
    ) -> None:
        """Adds the element's text to `written`, which belongs to the innermost paragraph."""
        run_appearance = around
        match element.tag:
            case "del":
                self._omissions.add(kinds.DELETED, office_text(element))
                return
            case "altChunk":
                self._read_chunk(element)
            case "p":
                paragraph, written = element, []
                around = self._styles.shade_paragraph(around, element)
            case "r":
                run_appearance = self._styles.format_run(around, table, paragraph, element)
                if run_appearance.hidden:
                    around = replace(around, hidden=True)
            case "tbl":
                table = element
                around = self._styles.shade_table(around, element)
            case "tc":
                around = shade(around, element.find("tcPr/shd"))
            case "inline" | "anchor":
                around = self._enter_drawing(element, around)
                table = None
            case "wsp":
                fill = shape_fill(element)
                around = replace(around, background=self._theme.paint(fill, around.background))
            case tag if tag in _VML_SHAPES:
                around = self._enter_vml(element, around)
            case "OLEObject" | "chart" | "relIds" | "subDoc" | "control" | "contentPart":
                self._omissions.objects += 1
        for child in element:
            if child.tag == "t" or child.tag in _CHARACTERS:
                text = _CHARACTERS.get(child.tag, child.text or "")
                written.append(self._omissions.keep_visible(text, run_appearance))
            elif child.tag not in _IGNORED:
                self.read(child, around, written, table, paragraph)
        if element.tag == "p":
            self.paragraphs.append("".join(written))
            self._omissions.end_passage()

    def _read_chunk(self, chunk: Element) -> None:
        """Word shows the contents of another file, of almost any format, in this place."""
        if (link := self._links.get(chunk.get("id", ""))) is None:
            raise InputError(refusals.DAMAGED)
        text = self._read_embedded(link.part, self._package.read(link.part))
        self.paragraphs += re.split(r"(?:\r?\n){2}", text)

    def _enter_drawing(self, drawing: Element, around: Appearance) -> Appearance:
        if drawing.find(".//pic") is not None:
            self._omissions.add_picture(*_size(drawing))
        hidden = around.hidden or is_on(attribute(drawing, "docPr", "hidden") or "0")
        return Appearance(hidden, background=None if self._may_overlap else around.background)

    def _enter_vml(self, shape: Element, around: Appearance) -> Appearance:
        style = dict(re.findall(r"([\w-]+):([^;]*)", shape.get("style", "")))
        if shape.find("imagedata") is not None:
            self._omissions.add_picture(points(style.get("width")), points(style.get("height")))
        self._omissions.add(kinds.DRAWN, attribute(shape, "textpath", "string") or "")
        is_filled = shape.get("filled") not in ("f", "false")
        fill = hex_colour(shape.get("fillcolor", "#ffffff")) if is_filled else None
        return Appearance(around.hidden or style.get("visibility") == "hidden", background=fill)
