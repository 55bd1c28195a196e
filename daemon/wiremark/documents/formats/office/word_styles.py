"""How Word formats a run: defaults, then table, paragraph and run styles, then its own."""

from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

from wiremark.documents.base.appearance import BLACK, Appearance, hex_colour
from wiremark.documents.formats.office.drawings import Theme, fill_of
from wiremark.documents.formats.office.package import attribute, number, style_chain

_HIGHLIGHTS = {
    **{"white": "ffffff", "black": "000000", "lightGray": "c0c0c0", "darkGray": "808080"},
    **{"red": "ff0000", "green": "00ff00", "blue": "0000ff"},
    **{"yellow": "ffff00", "cyan": "00ffff", "magenta": "ff00ff"},
    **{"darkRed": "800000", "darkGreen": "008000", "darkBlue": "000080"},
    **{"darkYellow": "808000", "darkCyan": "008080", "darkMagenta": "800080"},
}
_TRANSPARENT = 90_000  # 90%, as Word writes it
_STYLE_NAMES = {"table": "tblPr/tblStyle", "paragraph": "pPr/pStyle", "character": "rPr/rStyle"}

Properties = dict[str, Element]


def is_on(value: str | None) -> bool:
    """A property that is present is on, unless its value says otherwise."""
    return value not in ("0", "false", "off")


class Styles:
    def __init__(self, styles: Element, theme: Theme) -> None:
        self._theme = theme
        self._defaults = {p.tag: p for p in styles.iterfind("docDefaults/rPrDefault/rPr/*")}
        self._styles = {style.get("styleId", ""): style for style in styles.iterfind("style")}
        self._default_styles = {
            style.get("type"): name
            for name, style in self._styles.items()
            if is_on(style.get("default", "0"))
        }
        self._inherited = cache(self._inherit)
        self._style_of = cache(self._find_style)

    def shade_table(self, around: Appearance, table: Element) -> Appearance:
        style = self._style_of(table, "table")
        # A style can shade the first row or every other one, so a cell's background is unknown.
        if self._inherited(style, "tblStylePr/tcPr").get("shd") is not None:
            around = replace(around, background=None)
        for path in ("tblPr", "tcPr"):
            shading = self._inherited(style, path).get("shd")
            around = around if around.background is None else shade(around, shading)
        return shade(around, table.find("tblPr/shd"))

    def shade_paragraph(self, around: Appearance, paragraph: Element) -> Appearance:
        inherited = self._inherited(self._style_of(paragraph, "paragraph"), "pPr")
        return shade(around, (inherited | _own(paragraph, "pPr")).get("shd"))

    def format_run(
        self, around: Appearance, table: Element | None, paragraph: Element | None, run: Element
    ) -> Appearance:
        styles = [self._style_of(table, "table"), self._style_of(paragraph, "paragraph")]
        styles.append(self._find_style(run, "character"))  # not cached, as each run comes once
        layers = [self._inherited(style, "rPr") for style in styles]
        own = _own(run, "rPr")
        properties = self._defaults | layers[0] | layers[1] | layers[2] | own
        if "vanish" in own:
            hidden = _has(own, "vanish")
        else:
            # Hiding is a toggle: a hidden character style in a hidden paragraph style is shown.
            toggles = sum(_has(layer, "vanish") for layer in layers)
            by_default = _has(self._defaults, "vanish") and _has(properties, "vanish")
            hidden = toggles % 2 == 1 or by_default
        return self._apply(replace(around, hidden=around.hidden or hidden), properties)

    def _apply(self, around: Appearance, properties: Properties) -> Appearance:
        def value(name: str) -> str | None:
            return properties[name].get("val") if name in properties else None

        is_complex_script = _has(properties, "rtl") or _has(properties, "cs")
        half_points = number(value("szCs" if is_complex_script else "sz"), 20)
        width = min(number(value("w"), 100) / 100, 1)  # letters can be squeezed to a sliver
        background = shade(around, properties.get("shd")).background
        appearance = Appearance(
            hidden=around.hidden,
            size=half_points / 2 * width,
            colour=hex_colour(value("color")),
            background=hex_colour(_HIGHLIGHTS.get(value("highlight") or "")) or background,
        )
        outline = fill_of(properties.get("textOutline"))
        if _has(properties, "outline") or (outline is not None and outline.tag != "noFill"):
            return replace(appearance, colour=None)
        fill = fill_of(properties.get("textFill"))
        if fill is None:
            return appearance
        # Word's `alpha` is transparency, where PowerPoint's is opacity.
        if (transparency := attribute(fill, "*/alpha")) is not None:
            return replace(appearance, transparent=number(transparency) > _TRANSPARENT)
        return self._theme.colour_text(appearance, fill)

    def _find_style(self, element: Element | None, kind: str) -> str | None:
        if element is None:
            return None
        name = attribute(element, _STYLE_NAMES[kind])
        return name if name in self._styles else self._default_styles.get(kind)

    def _inherit(self, style: str | None, path: str) -> Properties:
        chain = style_chain(self._styles, style, "basedOn", "val")
        return {p.tag: p for ancestor in chain for p in ancestor.iterfind(f"{path}/*")}


def _own(element: Element, tag: str) -> Properties:
    properties = element.find(tag)
    return {} if properties is None else {p.tag: p for p in properties}


def _has(properties: Properties, name: str) -> bool:
    return name in properties and is_on(properties[name].get("val"))


def shade(around: Appearance, shading: Element | None) -> Appearance:
    """Shading is a pattern of one colour over a fill of another."""
    if shading is None or (pattern := shading.get("val", "clear")) == "nil":
        return around
    if pattern == "clear":
        return replace(around, background=hex_colour(shading.get("fill")) or around.background)
    solid = hex_colour(shading.get("color")) or BLACK
    return replace(around, background=solid if pattern == "solid" else None)
