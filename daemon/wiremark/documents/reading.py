"""Choosing a file's format, by its suffix and its opening bytes, and reading it."""

import pkgutil
from functools import cache, partial
from importlib import import_module
from typing import NamedTuple, cast

from wiremark.documents import formats
from wiremark.documents.base import refusals
from wiremark.documents.base.format import OLD_OFFICE, FileInput, Format, Table
from wiremark.documents.base.omissions import Omissions
from wiremark.documents.plain import read_plain
from wiremark.errors import InputError, require_length

_PLAIN = Format(lambda file: read_plain(file.content))


class Reading(NamedTuple):
    content: str | list[Table]
    notes: tuple[str, ...]


def suffix_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def is_plain(name: str, content: bytes) -> bool:
    """Whether the file only needs decoding, which takes a bounded amount of memory and time."""
    return _format_of(name, content) is _PLAIN


def read_file(name: str, content: bytes) -> Reading:
    omissions = Omissions()
    read = _format_of(name, content).read(_input(name, content, omissions))
    if isinstance(read, str):
        require_length(len(read))
        if not read.strip():
            raise InputError(_why_no_text(omissions))
    return Reading(read, omissions.notes())


def _input(name: str, content: bytes, omissions: Omissions) -> FileInput:
    return FileInput(suffix_of(name), content, omissions, partial(_read_embedded, omissions))


def _read_embedded(omissions: Omissions, name: str, content: bytes) -> str:
    chosen = _format_of(name, content)
    if chosen.gives_tables:
        return read_plain(content)
    return cast(str, chosen.read(_input(name, content, omissions)))


def _why_no_text(omissions: Omissions) -> str:
    if omissions.pictures and not omissions.hides_text:
        return refusals.PICTURE
    reason = refusals.ALL_HIDDEN if omissions.hides_text else refusals.EMPTY
    return " ".join([reason, *omissions.notes()])


@cache
def _all_formats() -> list[Format]:
    modules = pkgutil.iter_modules(formats.__path__, f"{formats.__name__}.")
    return [import_module(module.name).FORMAT for module in modules]


def _format_of(name: str, content: bytes) -> Format:
    """A match of both suffix and opening comes first, then of the opening, then of the suffix."""
    if not content:
        raise InputError(refusals.EMPTY)
    suffix = suffix_of(name)
    by_suffix = [each for each in _all_formats() if suffix in each.suffixes]
    if not by_suffix and suffix in refusals.BY_SUFFIX:
        raise InputError(refusals.BY_SUFFIX[suffix])
    if content.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError(refusals.LOCKED)
        if not any(OLD_OFFICE in each.openings for each in by_suffix):
            raise InputError(refusals.OLD_OFFICE)
    for candidate in [*by_suffix, *(each for each in _all_formats() if each.any_name)]:
        if content.startswith(candidate.openings):
            return candidate
    return by_suffix[0] if by_suffix else _PLAIN
