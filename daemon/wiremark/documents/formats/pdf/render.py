"""Drawing a PDF page with only some of its text, to find out what that text adds to it."""

import ctypes
from collections.abc import Container, Iterator
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from wiremark.documents.base.appearance import LEAST_CONTRAST, Box, Colour

_MOST_PIXELS = 2000  # along a side; any usual page gets a pixel for each point


def address(handle: Any) -> int | None:
    """Two handles to one of PDFium's objects are equal only by address."""
    return ctypes.c_void_p.from_buffer(handle).value


@dataclass(frozen=True)
class Rendering:
    pixels: bytes  # red, green and blue, row by row
    stride: int
    area: Box
    scale: float

    def colour_at(self, box: Box) -> Colour:
        """The colour in the middle of the box."""
        rows = self._rows(box)
        row = self.pixels[rows[len(rows) // 2]]
        return tuple(row[len(row) // 6 * 3 :][:3])

    def darkest(self, box: Box) -> Colour:
        return tuple(map(min, self._channels(box)))

    def has_contrast(self, box: Box) -> bool:
        return any(max(channel) - min(channel) >= LEAST_CONTRAST for channel in self._channels(box))

    def differs(self, other: "Rendering", box: Box, by: int) -> bool:
        # Glyphs snap to whole pixels, which can move a thin one, such as a dash, out of its box.
        rows = self._rows(box.grown(1 / self.scale))
        pairs = ((self.pixels[row], other.pixels[row]) for row in rows)
        return any(
            ours != theirs and any(abs(a - b) >= by for a, b in zip(ours, theirs, strict=True))
            for ours, theirs in pairs
        )

    def _channels(self, box: Box) -> list[bytes]:
        pixels = b"".join(self.pixels[row] for row in self._rows(box))
        return [pixels[channel::3] for channel in range(3)]

    def _rows(self, box: Box) -> list[slice]:
        """The bytes of each row of the box, cut to the page but at least one pixel in size."""

        def cut(start: float, end: float, length: float) -> tuple[int, int]:
            size = ceil(length * self.scale)
            first = min(max(floor(start * self.scale), 0), size - 1)
            return first, min(max(ceil(end * self.scale), first + 1), size)

        left, right = cut(box.left, box.right, self.area.width)
        starts = (y * self.stride for y in range(*cut(box.top, box.bottom, self.area.height)))
        return [slice(start + 3 * left, start + 3 * right) for start in starts]


class Canvas:
    """A page's objects, placed as a reader sees them after the page is cropped and rotated."""

    def __init__(self, page: Any) -> None:
        self._page = page
        self.area = Box(0, 0, *page.get_size())
        self._bounds, self._rotations = page.get_bbox(), page.get_rotation() // 90
        self.texts: dict[int | None, Any] = {}  # the text objects, by address
        self._pictures: list[tuple[Any, Box]] = []
        self.paths = 0
        count = raw.FPDFPage_CountObjects(page)
        self._collect((raw.FPDFPage_GetObject(page, i) for i in range(count)), pdfium.PdfMatrix())

    @property
    def pictures(self) -> list[Box]:
        return [box for _, box in self._pictures if box.overlaps(self.area)]

    def place(self, left: float, bottom: float, right: float, top: float) -> Box:
        """From PDF's own coordinates, which run upwards from the corner of the uncropped page."""
        x, y = self._bounds[0], self._bounds[3]
        (x0, x1), (y0, y1) = sorted((left - x, right - x)), sorted((y - top, y - bottom))
        width, height = self._bounds[2] - x, y - self._bounds[1]
        for _ in range(self._rotations):
            x0, y0, x1, y1, width, height = height - y1, x0, height - y0, x1, height, width
        return Box(x0, y0, x1, y1)

    def drop_pictures_apart_from(self, boxes: list[Box]) -> None:
        """Decoding a photograph is slow, and needless unless it touches some text."""
        for picture, place in self._pictures:
            raw.FPDFPageObj_SetIsActive(picture, any(map(place.overlaps, boxes)))

    def render(self, texts: Container[int | None] = (), annotations: bool = False) -> Rendering:
        """The page with only the text objects that have these addresses."""
        for text_address, text in self.texts.items():
            raw.FPDFPageObj_SetIsActive(text, text_address in texts)
        scale = min(1, _MOST_PIXELS / max(self.area.width, self.area.height))
        bitmap = self._page.render(
            scale=scale,
            draw_annots=annotations,
            may_draw_forms=annotations,
            rev_byteorder=True,
            force_bitmap_format=raw.FPDFBitmap_BGR,
        )
        rendering = Rendering(bytes(bitmap.buffer), bitmap.stride, self.area, scale)
        bitmap.close()
        return rendering

    def _collect(self, objects: Iterator[Any], outer: Any) -> None:
        for item in objects:
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[address(item)] = item
            elif kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
                raw.FPDFPageObj_GetMatrix(item, own := raw.FS_MATRIX())
                matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
                if kind == raw.FPDF_PAGEOBJ_IMAGE:
                    self._pictures.append((item, self.place(*matrix.on_rect(0, 0, 1, 1))))
                else:
                    inner = range(raw.FPDFFormObj_CountObjects(item))
                    self._collect(iter([raw.FPDFFormObj_GetObject(item, i) for i in inner]), matrix)
            else:
                self.paths += 1
