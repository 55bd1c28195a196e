"""Choosing a file's reader: by how it begins where that tells, and otherwise by its name."""

from typing import TYPE_CHECKING, NamedTuple

from wiremark.documents.base import limits, refusals
from wiremark.documents.base.omissions import Omissions
from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.documents.sheets import Table

_WORKBOOK_SUFFIXES = {"xlsx", "xlsm", "xlsb", "xls", "ods"}
_BINARY_SUFFIXES = {"docx", "docm", "dotx", "odt", "ott", "pdf", "pptx", "pptm", "ppsx"}
_BINARY_SUFFIXES |= _WORKBOOK_SUFFIXES
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a new file that has a password


class Reading(NamedTuple):
    content: "str | list[Table]"
    notes: tuple[str, ...]


def suffix_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def is_plain(name: str, content: bytes) -> bool:
    """Whether the file only needs decoding, which cannot run away with memory or time."""
    return _format_of(name, content) == "plain"


def read_format(name: str, content: bytes) -> Reading:
    omissions = Omissions()
    if (kind := _format_of(name, content)) in ("csv", "workbook"):
        from wiremark.documents.sheets import read_csv, read_workbook

        tables = read_csv(content) if kind == "csv" else read_workbook(content, omissions)
        return Reading(tables, omissions.notes())
    text = _read_prose(name, content, omissions)
    limits.require_length(len(text))
    if text.strip():
        return Reading(text, omissions.notes())
    if omissions.pictures and not omissions.hides_text:
        raise InputError(refusals.PICTURE)
    reason = refusals.ALL_HIDDEN if omissions.hides_text else refusals.EMPTY
    raise InputError(" ".join([reason, *omissions.notes()]))


def _format_of(name: str, content: bytes) -> str:
    suffix = suffix_of(name)
    if not content:
        raise InputError(refusals.EMPTY)
    if suffix in refusals.BY_SUFFIX:
        raise InputError(refusals.BY_SUFFIX[suffix])
    if content.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError(refusals.LOCKED)
        if suffix not in _WORKBOOK_SUFFIXES:
            raise InputError(refusals.OLD_OFFICE)
    if content.startswith((b"PK\x03\x04", _OLD_OFFICE)):
        return "workbook" if suffix in {*_WORKBOOK_SUFFIXES, "csv", "tsv"} else "office"
    if suffix in ("csv", "tsv"):
        return "csv"
    if content.startswith(b"%PDF-") or (suffix == "pdf" and b"%PDF-" in content[:1024]):
        return "pdf"
    if content.startswith(b"{\\rtf"):
        return "rtf"
    if suffix in _BINARY_SUFFIXES:
        raise InputError(refusals.DAMAGED)
    # Many sites export a web page under the name of a Word file, and Word opens it as one.
    opening = content[:1024].lower() if suffix == "doc" else b""
    if suffix in ("mht", "mhtml") or b"mime-version:" in opening:
        return "web archive"
    if suffix in ("html", "htm", "xhtml") or b"<html" in opening:
        return "html"
    return "plain"


def _read_prose(name: str, content: bytes, omissions: Omissions) -> str:
    match _format_of(name, content):
        case "office":
            from wiremark.documents.office.reader import read_office

            return read_office(content, omissions, _read_prose)
        case "pdf":
            from wiremark.documents.pdf.reader import read_pdf

            return read_pdf(content, omissions)
        case "rtf":
            from wiremark.documents.rtf import read_rtf

            return read_rtf(content, omissions)
        case "html":
            from wiremark.documents.web.reader import read_html

            return read_html(content, omissions, is_xhtml=suffix_of(name) == "xhtml")
        case "web archive":
            from wiremark.documents.web.reader import read_web_archive

            return read_web_archive(content, omissions)
    from wiremark.documents.plain import read_plain

    return read_plain(content)
