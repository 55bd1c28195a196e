"""Opening a zip in memory. Nothing is extracted, so a member's name never becomes a path."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from wiremark.documents.base import limits, refusals
from wiremark.errors import InputError

_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_DIRECTORY_ENTRY = b"PK\x01\x02"
# The count also sees the entries of office files stored in the zip, which have a few dozen each.
_MOST_ENTRIES = 40 * limits.FILES


def open_zip(content: bytes) -> ZipFile:
    # Parsing a directory of millions of entries would take long, and counting them does not.
    if content.count(_DIRECTORY_ENTRY) > _MOST_ENTRIES:
        raise InputError(f"The zip holds over {limits.FILES:,} files. Split it into parts.")
    with _refusing_damage():
        return ZipFile(io.BytesIO(content))


def member_path(member: ZipInfo) -> tuple[str, ...]:
    name = member.orig_filename
    if not member.flag_bits & _NAMED_IN_UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    return tuple(part for part in name.replace("\\", "/").split("/") if part.strip("."))


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """Reads at most the member's declared size, which the caller must have checked."""
    if member.flag_bits & _ENCRYPTED:
        raise InputError(refusals.LOCKED)
    # The standard library cannot bound the output of the other methods.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError("The zip is packed in a rare way. Unpack it, and check its folder.")
    with _refusing_damage(), archive.open(member) as file:
        return file.read(member.file_size + 1)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError):
        raise InputError(refusals.DAMAGED) from None
