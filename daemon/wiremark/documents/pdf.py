"""A PDF's lines of text, each with its place on the page."""

import ctypes
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from wiremark.documents import limits, refusals
from wiremark.documents.plain import with_halves_joined
from wiremark.documents.reflow import Line, reflow
from wiremark.errors import InputError

_PDFIUM = threading.Lock()  # the library is not thread-safe
_BREAKING_HYPHEN = 2  # how PDFium reports a hyphen that ends a line
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# With less text than this for each scanned page, the text is only a cover sheet or a stamp.
_CHARACTERS_PER_SCAN = 400


def read_pdf(content: bytes) -> str:
    # PDFium would salvage a download that broke off, and half an essay would pass for all of it.
    if b"%%EOF" not in content.rstrip(b"\0")[-2048:]:
        raise InputError(refusals.DAMAGED)
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(content)) as document:
            pages, scans = _read_pages(document)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise InputError(refusals.LOCKED if locked else refusals.DAMAGED) from None
    text = reflow(pages)
    if len(text) < scans * _CHARACTERS_PER_SCAN:
        raise InputError(refusals.PICTURE)
    if sum(not c.isprintable() and not c.isspace() for c in text) > len(text) / 4:
        raise InputError(refusals.GARBLED)
    return text


def _read_pages(document: Any) -> tuple[list[list[Line]], int]:
    """Each page's lines, and how many pages are pictures with hardly any text."""
    if len(document) > limits.PDF_PAGES:
        raise InputError(f"The PDF has over {limits.PDF_PAGES:,} pages. Split it into parts.")
    pages, scans, characters = [], 0, 0
    for page in document:
        with closing(page), closing(page.get_textpage()) as text_page:
            count = text_page.count_chars()
            limits.require_length(characters := characters + count)
            pages.append(list(_lines(text_page.raw, count)))
            if count < 100:
                scans += any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return pages, scans


def _lines(text_page: Any, count: int) -> Iterator[Line]:
    codes = [raw.FPDFText_GetUnicode(text_page, index) for index in range(count)]
    start = 0
    for end, code in enumerate([*codes, ord("\n")], 1):
        if code in (ord("\n"), _BREAKING_HYPHEN):
            inked = [i for i in range(start, min(end, count)) if codes[i] not in (9, 10, 13, 32)]
            if inked:
                text = _spell(codes[inked[0] : inked[-1] + 1])
                yield _place(text_page, text, inked[0], inked[len(inked) // 2], inked[-1])
            start = end


def _spell(codes: list[int]) -> str:
    text = "".join("-" if code == _BREAKING_HYPHEN else chr(min(code, 0x10FFFF)) for code in codes)
    return with_halves_joined(text).translate(_LIGATURES)


def _place(text_page: Any, text: str, first: int, middle: int, last: int) -> Line:
    opening, ending = raw.FS_RECTF(), raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(text_page, first, opening)
    raw.FPDFText_GetLooseCharBox(text_page, last, ending)
    x, baseline = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text_page, middle, x, baseline)
    left, right = min(opening.left, ending.left), max(opening.right, ending.right)
    return Line(text, left, right, baseline.value)
