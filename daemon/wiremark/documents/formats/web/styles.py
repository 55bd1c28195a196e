"""What an element's CSS does to the visibility of its text."""

import re
from dataclasses import dataclass, field, replace

import tinycss2
from tinycss2.color4 import parse_color

from wiremark.documents.base.appearance import BLACK, Appearance, Colour, blend, points

_USUAL_SIZE = 12  # points, which is 16 pixels
_FAR_AWAY = 700  # points; text that is moved further than this has left the window
_CLIPPED_AWAY = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0\w*\)")
_SHRUNK_AWAY = re.compile(r"scale[xy]?\(0(?:\.0\d*)?[,)]")
_INHERITING = ("inherit", "unset", "currentcolor")


@dataclass(frozen=True)
class Computed:
    """The computed style that an element's children inherit."""

    base: Appearance = field(default_factory=lambda: Appearance(colour=BLACK))
    opacity: float = 1
    colour_opacity: float = 1
    is_invisible: bool = False  # by `visibility`, which a child can undo
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def appearance(self) -> Appearance:
        opacity = self.opacity * self.colour_opacity
        colour = self.base.colour and blend(self.base.colour, opacity, self.base.background)
        return replace(self.base, colour=colour, transparent=self.is_invisible or opacity < 0.05)


def compute(parent: Computed, declared: dict[str, str], has_pictures: bool) -> Computed:
    if not declared:
        return parent
    variables = parent.variables | {k: v for k, v in declared.items() if k.startswith("--")}
    style = {
        name: re.sub(r"var\(\s*([\w-]+)[^()]*\)", lambda use: variables.get(use[1], use[0]), value)
        for name, value in declared.items()
        if value not in _INHERITING
    }
    colour, colour_opacity = parent.base.colour, parent.colour_opacity
    if "color" in style:
        colour, colour_opacity = _colour(style["color"])
    # A shadow, an outline or a background clipped to letters shows them whatever their colour.
    effects = ("text-shadow", "-webkit-text-stroke", "-webkit-text-fill-color")
    clips = (style.get("background-clip"), style.get("-webkit-background-clip"))
    if "text" in clips or any(style.get(name, "none") != "none" for name in effects):
        colour, colour_opacity = None, 1
    base = Appearance(
        hidden=parent.base.hidden or _is_out_of_sight(style),
        size=_size(style.get("font-size"), parent.base.size),
        colour=colour,
        background=_background(style, parent.base.background, has_pictures),
    )
    visibility = style.get("visibility")
    is_invisible = visibility in ("hidden", "collapse") if visibility else parent.is_invisible
    opacity = parent.opacity * _fraction(style.get("opacity", "1"))
    return Computed(base, opacity, colour_opacity, is_invisible, variables)


def _is_out_of_sight(style: dict[str, str]) -> bool:
    def length(name: str) -> float | None:
        return points(style.get(name), _USUAL_SIZE)

    offsets = ["text-indent", "margin-left", "margin-top"]
    if style.get("position") in ("absolute", "fixed", "relative"):
        offsets += ["left", "top"]
    sides = map(length, ("width", "height", "max-width", "max-height"))
    is_cropped = style.get("overflow") in ("hidden", "clip") and any(
        side is not None and side <= 1 for side in sides
    )
    return bool(
        style.get("display") == "none"
        or style.get("content-visibility") == "hidden"
        or is_cropped
        or any((length(name) or 0) < -_FAR_AWAY for name in offsets)
        or _CLIPPED_AWAY.search(style.get("clip", "") + style.get("clip-path", ""))
        or _SHRUNK_AWAY.search(style.get("transform", ""))
    )


def _size(value: str | None, inherited: float) -> float:
    if value is None or value in ("smaller", "larger"):
        return inherited
    if value.endswith("rem"):
        value, inherited = value.removesuffix("rem") + "em", _USUAL_SIZE
    size = points(value, inherited)
    return _USUAL_SIZE if size is None else size


def _background(style: dict[str, str], behind: Colour | None, has_pictures: bool) -> Colour | None:
    if style.get("background-image", "none") != "none":
        return None
    if has_pictures and style.get("position") in ("absolute", "fixed"):
        behind = None
    value = style.get("background-color", "none")
    colour, opacity = (BLACK, 0) if value in ("none", "initial") else _colour(value)
    return colour and blend(colour, opacity, behind)


def _colour(value: str) -> tuple[Colour | None, float]:
    """The first colour that the value names, and its opacity."""
    for token in tinycss2.parse_component_value_list(value):
        colour = parse_color(token)
        if getattr(colour, "space", None) in ("srgb", "hsl", "hwb"):
            channels = colour.to("srgb").coordinates
            return tuple(round(255 * min(max(c or 0, 0), 1)) for c in channels), colour.alpha
    return None, 1


def _fraction(value: str) -> float:
    number = re.fullmatch(r"(\d*\.?\d+)(%?)", value)
    return min(float(number[1]) / (100 if number[2] else 1), 1) if number else 1
