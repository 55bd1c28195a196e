"""A format is added by putting one file into `documents/formats/`."""

import subprocess
import sys

import pytest

from tests.documents.files import BY_HAND, zipped
from wiremark.documents import formats, reading

BOOK_FORMAT = """
from wiremark.documents.base.format import ZIP, Format
from wiremark.documents.base.zips import open_zip

def read_book(file):
    return open_zip(file.content).read("chapter").decode()

FORMAT = Format(read_book, suffixes=("epub",), openings=(ZIP,))
"""


@pytest.fixture
def book_format(tmp_path, monkeypatch):
    (tmp_path / "book.py").write_text(BOOK_FORMAT)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    reading._all_formats.cache_clear()
    yield
    reading._all_formats.cache_clear()


def test_one_file_adds_a_format_that_was_refused_and_takes_nothing_from_others(book_format):
    assert reading.read_file("a.epub", zipped({"chapter": "Once"})).content == "Once"
    assert reading.read_file("a.doc", BY_HAND["docx"]("Renamed")).content == "Renamed"


def test_choosing_a_format_imports_no_parser():
    script = (
        "import sys; from wiremark.documents.reading import is_plain; is_plain('a.txt', b'Text');"
        "print(*sys.modules)"
    )
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "wiremark.documents.formats.pdf" in imported
    assert not imported & {
        "chardet",
        "numpy",
        "psutil",
        "pypdfium2",
        "python_calamine",
        "selectolax",
    }
