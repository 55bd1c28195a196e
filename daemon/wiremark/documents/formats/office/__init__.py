"""Word, OpenDocument and PowerPoint files."""

from wiremark.documents.base.format import ZIP, FileInput, Format


def _read(file: FileInput) -> str:
    from wiremark.documents.formats.office.reader import read_office

    return read_office(file)


_SUFFIXES = ("docx", "docm", "dotx", "odt", "ott", "pptx", "pptm", "ppsx")
FORMAT = Format(_read, _SUFFIXES, openings=(ZIP,), any_name=True)
