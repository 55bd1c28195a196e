"""Whether a person can see a piece of text, decided in the same way for every format."""

import re
from dataclasses import dataclass

Colour = tuple[int, ...]  # red, green and blue, each from 0 to 255

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)
SMALLEST_LEGIBLE = 3  # points
LEAST_CONTRAST = 25  # out of 255, in any of the three channels

_POINTS = {"pt": 1, "px": 0.75, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}


@dataclass(frozen=True)
class Appearance:
    """How a piece of text is drawn. An unknown colour is None, and never hides the text."""

    hidden: bool = False  # switched off, so that it takes up no room
    transparent: bool = False
    size: float = 12  # points
    colour: Colour | None = None  # an automatic colour adapts to its background
    background: Colour | None = WHITE  # a picture or a gradient has no one colour

    @property
    def takes_room(self) -> bool:
        return not self.hidden and self.size >= SMALLEST_LEGIBLE

    @property
    def is_visible(self) -> bool:
        return self.takes_room and not self.transparent and not alike(self.colour, self.background)

    @property
    def is_doubtful(self) -> bool:
        """Whether this is white text on an unknown background, which may or may not be dark."""
        return self.background is None and alike(self.colour, WHITE)


@dataclass(frozen=True)
class Box:
    """A rectangle, measured from the top left corner of its page or slide."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def alike(one: Colour | None, other: Colour | None) -> bool:
    if one is None or other is None:
        return False
    return all(abs(a - b) < LEAST_CONTRAST for a, b in zip(one, other, strict=True))


def blend(colour: Colour, opacity: float, background: Colour | None) -> Colour | None:
    """The colour that shows where `colour` is painted over `background`."""
    if opacity >= 1:
        return colour
    if background is None:
        return None
    pairs = zip(colour, background, strict=True)
    return tuple(round(opacity * over + (1 - opacity) * under) for over, under in pairs)


def hex_colour(code: str | None) -> Colour | None:
    digits = re.match(r"#?([0-9a-fA-F]{6})\b", code or "")
    return tuple(bytes.fromhex(digits[1])) if digits else None


def points(length: str | None, inherited: float | None = None) -> float | None:
    """A length as CSS and OpenDocument write it. `em` and `%` are relative to `inherited`."""
    parts = re.fullmatch(r"([-+]?\d{0,9}\.?\d{1,20})([a-z%]*)", (length or "").strip())
    if not parts:
        return None
    number, unit = float(parts[1]), parts[2]
    if unit in ("em", "%") and inherited is not None:
        return inherited * number / (100 if unit == "%" else 1)
    if unit in _POINTS:
        return number * _POINTS[unit]
    return 0 if number == 0 else None
