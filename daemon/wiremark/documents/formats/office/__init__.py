"""Word, OpenDocument and PowerPoint files."""

from wiremark.documents.base.format import ZIP, Format
from wiremark.documents.base.omissions import Omissions


def _read(suffix: str, content: bytes, omissions: Omissions) -> str:
    from wiremark.documents.formats.office.reader import read_office

    return read_office(content, omissions)


_SUFFIXES = ("docx", "docm", "dotx", "odt", "ott", "pptx", "pptm", "ppsx")
FORMAT = Format(_read, _SUFFIXES, openings=(ZIP,), any_name=True)
