"""A PDF's visible text, from its lines and their places on the page, and then its filled fields."""

import ctypes
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from wiremark.documents.base import limits, refusals
from wiremark.documents.base.omissions import HIDDEN, Omissions, close_gaps
from wiremark.documents.base.paragraphs import join_surrogates
from wiremark.documents.formats.pdf.annotations import Annotations
from wiremark.documents.formats.pdf.reflow import Line, reflow
from wiremark.documents.formats.pdf.render import Canvas
from wiremark.documents.formats.pdf.visibility import Visibility
from wiremark.errors import InputError, require_length

_BREAKING_HYPHEN = 2  # how PDFium reports a hyphen that ends a line
_SPACES = tuple(b"\t\n\r ")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_LONGEST_CAPTION = 100  # characters; less text than this is only a name, a stamp or a caption
_FEWEST_OUTLINES = 200  # this many paths on a page with no text may be letters drawn as shapes


def read_pdf(content: bytes, omissions: Omissions) -> str:
    """PDFium is not thread-safe, so this is called only in the worker's one parsing thread."""
    # PDFium would salvage a download that broke off, and half an essay would pass for all of it.
    if b"%PDF-" not in content[:1024] or b"%%EOF" not in content.rstrip(b"\0")[-2048:]:
        raise InputError(refusals.DAMAGED)
    try:
        with closing(pdfium.PdfDocument(content)) as document:
            text = _read_document(document, omissions)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise InputError(refusals.LOCKED if locked else refusals.DAMAGED) from None
    if sum(not c.isprintable() and not c.isspace() for c in text) > len(text) / 4:
        raise InputError(refusals.GARBLED)
    return text


def _read_document(document: Any, omissions: Omissions) -> str:
    if len(document) > limits.PDF_PAGES:
        raise InputError(f"The PDF has over {limits.PDF_PAGES:,} pages. Split it into parts.")
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise InputError(refusals.XFA_FORM)
    document.init_forms()
    annotations = Annotations(document.formenv, omissions)
    omissions.objects += document.count_attachments()
    pages, scans, recognised, characters = [], [], [], 0
    for number, page in enumerate(document, 1):
        with closing(page), closing(page.get_textpage()) as text_page:
            count, canvas = text_page.count_chars(), Canvas(page)
            require_length(characters := characters + count)
            codes = [raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(count)]
            visibility = Visibility(canvas, text_page.raw, codes)
            omissions.add(HIDDEN, _hidden_text(codes, visibility.hidden))
            pages.append(lines := list(_lines(text_page.raw, codes, visibility.hidden)))
            annotations.read(page, canvas)
            if visibility.has_ocr:
                recognised.append(number)
            elif sum(len(line.text) for line in lines) < _LONGEST_CAPTION and _is_picture(canvas):
                scans.append(number)
            else:
                for picture in canvas.pictures:
                    omissions.add_picture(picture.width, picture.height)
    text = "\n\n".join(filter(None, [reflow(pages), *annotations.answers]))
    if scans and len(text) < _LONGEST_CAPTION and not omissions.hides_text:
        raise InputError(refusals.PICTURE)
    if scans:
        omissions.sentences.append(
            f"The scans or pictures on {_name_pages(scans)} of {len(pages):,} were not checked."
        )
    if recognised:
        omissions.sentences.append(
            f"The text checked on {_name_pages(recognised)} is what the scanner recognised, "
            "which may differ from what the scan shows."
        )
    if annotations.is_drawn_on:
        omissions.sentences.append("Handwriting drawn onto the PDF was not checked.")
    return text


def _is_picture(canvas: Canvas) -> bool:
    # Some scanners cut a page into strips, so it is the pictures' whole area that counts.
    covered = sum(picture.width * picture.height for picture in canvas.pictures)
    return covered > canvas.area.width * canvas.area.height / 4 or canvas.paths > _FEWEST_OUTLINES


def _name_pages(numbers: list[int]) -> str:
    """Pages that follow each other are named as a range."""
    ranges = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *others = (number for _, number in pairs)
        ranges.append(f"{first}–{others[-1]}" if others else str(first))
    return ("page " if len(numbers) == 1 else "pages ") + ", ".join(ranges)


def _hidden_text(codes: list[int], hidden: dict[int, str]) -> str:
    return _decode([c if i in hidden else ord(" ") for i, c in enumerate(codes)]) if hidden else ""


def _lines(text_page: Any, codes: list[int], hidden: dict[int, str]) -> Iterator[Line]:
    start = 0
    for end, code in enumerate([*codes, ord("\n")], 1):
        if code in (ord("\n"), _BREAKING_HYPHEN):
            indices = range(start, min(end, len(codes)))
            inked = [i for i in indices if codes[i] not in _SPACES and i not in hidden]
            # The hyphen that ends a hidden line is as hidden as the letter before it.
            if inked and codes[inked[-1]] == _BREAKING_HYPHEN and inked[-1] - 1 in hidden:
                inked.pop()
            if inked:
                span = range(inked[0], inked[-1] + 1)
                shown = [ord(hidden[i]) if i in hidden else codes[i] for i in span]
                if text := close_gaps(_decode(shown)):
                    yield _place(text_page, text, inked[0], inked[len(inked) // 2], inked[-1])
            start = end


def _decode(codes: list[int]) -> str:
    text = "".join("-" if code == _BREAKING_HYPHEN else chr(min(code, 0x10FFFF)) for code in codes)
    return join_surrogates(text).translate(_LIGATURES)


def _place(text_page: Any, text: str, first: int, middle: int, last: int) -> Line:
    opening, ending = raw.FS_RECTF(), raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(text_page, first, opening)
    raw.FPDFText_GetLooseCharBox(text_page, last, ending)
    x, baseline = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text_page, middle, x, baseline)
    left, right = min(opening.left, ending.left), max(opening.right, ending.right)
    return Line(text, left, right, baseline.value)
