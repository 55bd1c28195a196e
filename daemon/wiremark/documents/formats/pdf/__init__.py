"""PDF files."""

from wiremark.documents.base.format import FileInput, Format


def _read(file: FileInput) -> str:
    from wiremark.documents.formats.pdf.reader import read_pdf

    return read_pdf(file.content, file.omissions)


FORMAT = Format(_read, suffixes=("pdf",), openings=(b"%PDF-",), any_name=True)
