"""PDF files."""

from wiremark.documents.base.format import Format
from wiremark.documents.base.omissions import Omissions


def _read(suffix: str, content: bytes, omissions: Omissions) -> str:
    from wiremark.documents.formats.pdf.reader import read_pdf

    return read_pdf(content, omissions)


FORMAT = Format(_read, suffixes=("pdf",), openings=(b"%PDF-",), any_name=True)
