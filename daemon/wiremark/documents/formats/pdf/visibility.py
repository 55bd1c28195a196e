"""Which of a PDF page's characters a reader sees.

A PDF can hide text by its colour, opacity or render mode, by clipping it, by switching off its
layer or by drawing over it. One test finds all of these: whether the page looks any different
without that text.
"""

import ctypes
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from math import hypot
from typing import Any

from pypdfium2 import raw

from wiremark.documents.base.appearance import LEAST_CONTRAST, SMALLEST_LEGIBLE, Box, alike, blend
from wiremark.documents.base.omissions import GAP, JOIN
from wiremark.documents.formats.pdf.render import Canvas, Rendering, address

_LAST_LATIN = 0x24F
_FAINTEST_INK = 8  # out of 255; a small full stop covers only part of a pixel


@dataclass(frozen=True, eq=False)
class _Run:
    """The characters that one of the page's text objects draws."""

    handle: Any
    indices: list[int]
    inked: list[int]  # the same, without spaces and the like
    box: Box


class Visibility:
    def __init__(self, canvas: Canvas, text_page: Any, codes: list[int]) -> None:
        self.hidden: dict[int, str] = {}  # the placeholder for each hidden character, by index
        self.has_ocr = False
        self._canvas, self._text_page, self._codes = canvas, text_page, codes
        runs = self._runs()
        # Where the same words are drawn twice, as for a shadow, PDFium reports only one copy.
        self._copies = set(canvas.texts) - {address(run.handle) for run in runs}
        runs = [run for run in runs if self._is_legible(run)]
        if not runs:
            return
        canvas.drop_pictures_apart_from([run.box for run in runs])
        bare = canvas.render()
        unseen = self._unseen(runs, bare)
        # A scan's recognised text is invisible, and lies where the picture shows the same words.
        # It is taken for OCR only where it makes up most of the page's text.
        recognised = {run for run in unseen if bare.has_contrast(run.box)}
        typed = sum(len(run.inked) for run in runs if run not in unseen)
        self.has_ocr = sum(len(run.inked) for run in recognised) > typed
        for run in unseen - recognised if self.has_ocr else unseen:
            self.hidden |= dict.fromkeys(run.indices, GAP)

    def _runs(self) -> list[_Run]:
        def owner(index: int) -> int | None:
            return address(raw.FPDFText_GetTextObject(self._text_page, index))

        inkless = {code for code in set(self._codes) if _is_inkless(code)}
        # The spaces that PDFium adds between words belong to no object, so only ink is grouped.
        inked = (index for index, code in enumerate(self._codes) if code not in inkless)
        runs = []
        for found, group in groupby(inked, owner):
            if found:
                ink = list(group)
                box = self._box(ink[0], ink[len(ink) // 2], ink[-1])
                handle = raw.FPDFText_GetTextObject(self._text_page, ink[0])
                runs.append(_Run(handle, list(range(ink[0], ink[-1] + 1)), ink, box))
        return runs

    def _box(self, *indices: int) -> Box:
        across, up = [], []
        for index in indices:
            left, right, bottom, top = (ctypes.c_double() for _ in range(4))
            raw.FPDFText_GetCharBox(self._text_page, index, left, right, bottom, top)
            if top.value - bottom.value < 0.1:  # the fonts of OCR layers may have empty glyphs
                raw.FPDFText_GetLooseCharBox(self._text_page, index, loose := raw.FS_RECTF())
                across += [loose.left, loose.right]
                up += [loose.bottom, loose.top]
            across += [left.value, right.value]
            up += [bottom.value, top.value]
        return self._canvas.place(min(across), min(up), max(across), max(up))

    def _is_legible(self, run: _Run) -> bool:
        """Mark what is too small or off the page as hidden. Returns False if the whole run is."""
        raw.FPDFText_GetMatrix(self._text_page, run.inked[0], matrix := raw.FS_MATRIX())
        size = raw.FPDFText_GetFontSize(self._text_page, run.inked[0]) * hypot(matrix.c, matrix.d)
        # Some fonts have a unit of their own, so the drawn box must be small as well.
        if abs(size) < SMALLEST_LEGIBLE and min(run.box.width, run.box.height) < SMALLEST_LEGIBLE:
            self.hidden |= dict.fromkeys(run.indices, JOIN)
            return False
        box, area = run.box, self._canvas.area
        if box.left >= 0 and box.top >= 0 and box.right <= area.right and box.bottom <= area.bottom:
            return True
        outside = [index for index in run.inked if not self._box(index).overlaps(area)]
        self.hidden |= dict.fromkeys(outside, GAP)
        return len(outside) < len(run.inked)

    def _unseen(self, runs: list[_Run], bare: Rendering) -> set[_Run]:
        # Pale text is drawn separately, or dark text that overlaps it would make it seem visible.
        pale = {run for run in runs if self._is_pale(run, bare)}
        dark = {run for run in runs if run not in pale}
        unseen: set[_Run] = set()
        for group, least_change in ((pale, LEAST_CONTRAST), (dark, _FAINTEST_INK)):
            if group:
                drawn = self._canvas.render(self._copies | {address(run.handle) for run in group})
                unseen |= {run for run in group if not drawn.differs(bare, run.box, least_change)}
        return {run for run in unseen if run in pale or self._has_glyphs(run)}

    def _is_pale(self, run: _Run, bare: Rendering) -> bool:
        if raw.FPDFTextObj_GetTextRenderMode(run.handle) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            return True
        channels = [ctypes.c_uint() for _ in range(4)]
        raw.FPDFText_GetFillColor(self._text_page, run.inked[0], *channels)
        *colour, alpha = (channel.value for channel in channels)
        background = bare.colour_at(run.box)
        return alike(blend(tuple(colour), alpha / 255, background), background)

    def _has_glyphs(self, run: _Run) -> bool:
        """A font that the file lacks may draw nothing here, and yet show on a reader's computer."""
        is_latin = any(self._codes[index] <= _LAST_LATIN for index in run.inked)
        return is_latin or raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(run.handle)) == 1


def _is_inkless(code: int) -> bool:
    return unicodedata.category(chr(min(code, 0x10FFFF))) in ("Zs", "Zl", "Zp", "Cc", "Cf", "Mn")
