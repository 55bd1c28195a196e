"""Choosing a file's reader: by how it begins where that tells, and otherwise by its name."""

from typing import TYPE_CHECKING

from wiremark.documents import limits, refusals
from wiremark.documents.plain import read_plain
from wiremark.errors import InputError

if TYPE_CHECKING:
    from wiremark.documents.sheets import Table

_BINARY_SUFFIXES = {"docx", "docm", "dotx", "odt", "ott", "pdf", "xlsx", "xlsm"}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a new file that has a password


def suffix_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def read_format(name: str, content: bytes) -> "str | list[Table]":
    suffix = suffix_of(name)
    if not content:
        raise InputError(refusals.EMPTY)
    if suffix in refusals.BY_SUFFIX:
        raise InputError(refusals.BY_SUFFIX[suffix])
    if content.startswith(_OLD_OFFICE):
        locked = "EncryptedPackage".encode("utf-16-le") in content
        raise InputError(refusals.LOCKED if locked else refusals.OLD_OFFICE)
    is_zip = content.startswith(b"PK\x03\x04")
    if suffix in ("csv", "tsv") or (is_zip and suffix in ("xlsx", "xlsm")):
        from wiremark.documents.sheets import read_csv, read_xlsx

        return read_xlsx(content) if is_zip else read_csv(content)
    text = _read_prose(suffix, content, is_zip)
    limits.require_length(len(text))
    if not text.strip():
        raise InputError(refusals.EMPTY)
    return text


def _read_prose(suffix: str, content: bytes, is_zip: bool) -> str:
    if is_zip:
        from wiremark.documents.office import read_office

        return read_office(content)
    if content.startswith(b"%PDF-") or (suffix == "pdf" and b"%PDF-" in content[:1024]):
        from wiremark.documents.pdf import read_pdf

        return read_pdf(content)
    if content.startswith(b"{\\rtf"):
        from wiremark.documents.rtf import read_rtf

        return read_rtf(content)
    if suffix in _BINARY_SUFFIXES:
        raise InputError(refusals.DAMAGED)
    if suffix in ("html", "htm", "xhtml"):
        from wiremark.documents.web import read_html

        return read_html(content)
    return read_plain(content)
