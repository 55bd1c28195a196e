"""Text files, Markdown and source code, which are read as they are, and RTF."""

import chardet

from wiremark.documents import limits, refusals
from wiremark.documents.paragraphs import join_paragraphs
from wiremark.errors import InputError


def read_plain(content: bytes) -> str:
    limits.require_size(len(content), limits.MARKUP_BYTES)
    encoding = chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(refusals.UNKNOWN)
    return content.decode(encoding, "replace")


def read_rtf(content: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    limits.require_size(len(content), limits.MARKUP_BYTES)
    if not content.rstrip(b"\0 \r\n").endswith(b"}"):
        raise InputError(refusals.DAMAGED)
    try:
        text = rtf_to_text(content.decode("cp1252", "replace"), errors="replace")
    except (ValueError, LookupError, OverflowError, TypeError):
        raise InputError(refusals.DAMAGED) from None
    # RTF spells an emoji as two halves, which a trip through UTF-16 joins.
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return join_paragraphs(whole.splitlines())
