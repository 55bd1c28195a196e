"""Telling office files apart by their contents, since pupils rename them to pass an upload form."""

from wiremark.documents.base import refusals
from wiremark.documents.base.format import ZIP, FileInput
from wiremark.documents.formats.office.opendocument import read_opendocument
from wiremark.documents.formats.office.package import Package
from wiremark.documents.formats.office.slides import read_slides
from wiremark.documents.formats.office.word import read_word
from wiremark.errors import InputError

_USUAL_MAIN_PART = "word/document.xml"


def read_office(file: FileInput) -> str:
    if not file.content.startswith(ZIP):
        raise InputError(refusals.DAMAGED)
    package = Package(file.content)
    # Office shows only the part that the package names as its main one, whatever others are called.
    links = package.relationships().values()
    mains = [link.part for link in links if link.kind == "officeDocument"]
    if not mains and ("content.xml" in package or "encrypted-package" in package):
        return read_opendocument(package, file.omissions)
    if not mains and _USUAL_MAIN_PART not in package:
        raise InputError(refusals.UNKNOWN)
    main = package.parse(part := mains[0] if mains else _USUAL_MAIN_PART)
    if main.tag == "document":
        return read_word(package, part, main, file)
    if main.tag == "presentation":
        return read_slides(package, part, main, file.omissions)
    raise InputError(refusals.UNKNOWN)
