import re
from difflib import SequenceMatcher

import pypdfium2 as pdfium
import pytest

from tests.documents.files import INDENTED, RUNNING_HEADER, SPACED, by_libreoffice, honest_essay
from wiremark.documents import read_text
from wiremark.documents.formats.pdf.reflow import Line, reflow

ESSAY = honest_essay(0, words=500) + "\n\nThe office staff finally flew off with difficulty."
STYLES = {"justified": (True, SPACED), "indented": (True, INDENTED), "ragged": (False, SPACED)}


@pytest.fixture(scope="module")
def pdfs():
    files = by_libreoffice("pdf", [ESSAY] * len(STYLES), list(STYLES.values()))
    return dict(zip(STYLES, files, strict=True))


def test_the_samples_have_hyphens_headers_and_page_numbers(pdfs):
    pages = [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(pdfs["justified"])]
    assert len(pages) > 2
    assert all(RUNNING_HEADER in page and f"of {len(pages)}" in page for page in pages)
    assert "".join(pages).count("\ufffe") > 5


@pytest.mark.parametrize("style", STYLES)
def test_a_pdf_gives_back_the_typed_words_and_paragraphs(pdfs, style):
    text = read_text("essay.pdf", pdfs[style])
    typed, read = (re.findall(r"\S+|\n+", version) for version in (ESSAY, text))
    changes = SequenceMatcher(None, typed, read, autojunk=False).get_opcodes()
    # A paragraph that fills a page's last line, or a compound split at its hyphen, can mislead.
    misread = [(typed[a:b], read[c:d]) for change, a, b, c, d in changes if change != "equal"]
    assert len(misread) <= len(typed) / 100, misread
    assert text.endswith("The office staff finally flew off with difficulty.")
    assert RUNNING_HEADER not in text


def page_of(*lines):
    return [Line(text, 0, 300, 700 - 14 * number) for number, text in enumerate(lines)]


def test_a_writers_hyphen_stays_where_no_words_are_broken():
    page = page_of("It is a well-", "known and long-lived tale—", "or so they say")
    assert reflow([page]) == "It is a well-known and long-lived tale—or so they say"


def test_the_documents_own_spelling_settles_a_hyphen():
    page = page_of("A light-", "house is self-made. The self-", "made lighthouse stands")
    assert reflow([page]) == "A lighthouse is self-made. The self-made lighthouse stands"
