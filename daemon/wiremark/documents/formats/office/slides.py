"""A PowerPoint presentation: the text of its slides, in the order in which they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from xml.etree.ElementTree import Element

from wiremark.documents.base import omissions as kinds
from wiremark.documents.base import refusals
from wiremark.documents.base.appearance import WHITE, Appearance, Box, Colour
from wiremark.documents.base.omissions import Omissions
from wiremark.documents.base.paragraphs import join_paragraphs
from wiremark.documents.formats.office.drawings import EMU_PER_POINT, Theme, fill_of, shape_fill
from wiremark.documents.formats.office.package import Package, attribute, number, office_text
from wiremark.errors import InputError

_SHAPES = {"sp", "pic", "graphicFrame"}
_MARGINS = {"dt", "ftr", "sldNum"}  # the placeholders for a date, a footer and a slide's number


@dataclass(frozen=True)
class _Design:
    """What a slide takes from its layout, and from that layout's master."""

    templates: list[Element]  # the layout, then the master
    theme: Element
    roles: dict[str, str] | None


def read_slides(package: Package, part: str, presentation: Element, omissions: Omissions) -> str:
    @cache
    def design_of(layout: str) -> _Design:
        master = package.parse_related(layout, "slideMaster")
        theme = package.parse_related(package.first_related(layout, "slideMaster"), "theme")
        roles = master.find("clrMap")
        templates = [package.parse(layout), master] if layout else []
        return _Design(templates, theme, None if roles is None else roles.attrib)

    width, height = (
        number(attribute(presentation, "sldSz", side), 1e9) / EMU_PER_POINT for side in ("cx", "cy")
    )
    links = package.relationships(part)
    paragraphs: list[str] = []
    for entry in presentation.iterfind("sldIdLst/sldId"):
        if (link := links.get(entry.get("id", ""))) is None:
            raise InputError(refusals.DAMAGED)
        design = design_of(package.first_related(link.part, "slideLayout"))
        slide = _Slide(package.parse(link.part), design, Box(0, 0, width, height), omissions)
        paragraphs += filter(str.strip, slide.paragraphs())
        for shape in package.parse_related(link.part, "notesSlide").iter("sp"):
            if attribute(shape, ".//ph", "type") not in _MARGINS:
                omissions.add(kinds.SPEAKER_NOTES, office_text(shape))
        comments = package.parse_related(link.part, "comments")
        omissions.add(kinds.COMMENTS, " ".join(comments.itertext()))
    return join_paragraphs(paragraphs)


class _Slide:
    def __init__(self, slide: Element, design: _Design, area: Box, omissions: Omissions) -> None:
        self._slide, self._design, self._area, self._omissions = slide, design, area, omissions
        self._theme = Theme(design.theme, design.roles)
        self._background: Colour | None = WHITE
        self._painted: list[tuple[Element, Box]] = []
        for layer in reversed([slide, *design.templates]):
            if (background := layer.find("cSld/bg/*")) is not None:
                fill = background if background.tag == "bgRef" else fill_of(background)
                self._background = self._theme.paint(fill, WHITE)
            if (roles := layer.find("clrMapOvr/overrideClrMapping")) is not None:
                self._theme = Theme(design.theme, roles.attrib)
            self._painted += [
                (shape, box)
                for shape, box, _ in self._shapes(layer.find("cSld/spTree"))
                if shape.tag != "sp" or shape_fill(shape) is not None
            ]

    def paragraphs(self) -> Iterator[str]:
        is_skipped = self._slide.get("show") in ("0", "false")
        for shape, box, hidden in self._shapes(self._slide.find("cSld/spTree")):
            if attribute(shape, ".//ph", "type") in _MARGINS:
                continue
            if shape.tag == "pic":
                self._omissions.add_picture(box.width, box.height)
            elif shape.tag == "graphicFrame" and shape.find(".//tbl") is None:
                self._omissions.objects += 1
            around = Appearance(
                hidden=hidden or is_skipped or not box.overlaps(self._area),
                background=self._behind(shape, box),
            )
            # A table's cell has a fill of its own, or else an unknown one from the table's style.
            for cell in shape.iter("tc"):
                fill = self._theme.paint(fill_of(cell.find("tcPr")), None)
                yield from self._read_text(cell, replace(around, background=fill))
            yield from self._read_text(shape, around)

    def _shapes(
        self, tree: Element | None, group: Box | None = None, hidden: bool = False
    ) -> Iterator[tuple[Element, Box, bool]]:
        """Each shape, where it lies, and whether it is hidden. A group's members share its box."""
        for shape in () if tree is None else tree:
            is_hidden = hidden or attribute(shape, "*/cNvPr", "hidden") in ("1", "true")
            if shape.tag in _SHAPES:
                yield shape, group or self._box(shape), is_hidden
            elif shape.tag == "grpSp":
                yield from self._shapes(shape, group or self._box(shape), is_hidden)
            elif shape.tag == "AlternateContent":
                yield from self._shapes(shape.find("Choice"), group, hidden)

    def _box(self, shape: Element) -> Box:
        """A placeholder with no position of its own takes that of its match in the layout."""
        candidates = [shape]
        if (placeholder := shape.find("*/nvPr/ph")) is not None:
            for template in self._design.templates[:1]:
                for other in template.iter("sp"):
                    match = other.find("*/nvPr/ph")
                    if match is not None and match.get("idx") == placeholder.get("idx"):
                        candidates.append(other)
        for candidate in candidates:
            if (frame := candidate.find(".//xfrm[ext]")) is not None:
                x, y, width, height = (
                    number(attribute(frame, *place)) / EMU_PER_POINT
                    for place in (("off", "x"), ("off", "y"), ("ext", "cx"), ("ext", "cy"))
                )
                return Box(x, y, x + width, y + height)
        return self._area

    def _behind(self, shape: Element, box: Box) -> Colour | None:
        overlaid = any(other is not shape and box.overlaps(place) for other, place in self._painted)
        return self._theme.paint(shape_fill(shape), None if overlaid else self._background)

    def _read_text(self, holder: Element, around: Appearance) -> Iterator[str]:
        """Formatting that is inherited from the layout is not read, and is assumed legible."""
        for paragraph in holder.iterfind("txBody/p"):
            level = int(number(attribute(paragraph, "pPr", "lvl"))) + 1
            usual = self._format(around, holder.find(f"txBody/lstStyle/lvl{level}pPr/defRPr"))
            yield "".join(
                self._omissions.keep_visible(
                    "\n" if run.tag == "br" else office_text(run),
                    self._format(usual, run.find("rPr")),
                )
                for run in paragraph
                if run.tag not in ("pPr", "endParaRPr")
            )
            self._omissions.end_passage()

    def _format(self, appearance: Appearance, properties: Element | None) -> Appearance:
        if properties is None:
            return appearance
        hundredths = number(properties.get("sz"), appearance.size * 100)
        appearance = replace(appearance, size=hundredths / 100)
        if properties.find("highlight") is not None:
            appearance = replace(appearance, background=None)
        if (fill := fill_of(properties)) is None or properties.find("ln/solidFill") is not None:
            return appearance  # an outline shows the letters whatever their fill
        return self._theme.colour_text(appearance, fill)
