"""Text files, Markdown and source code, which are read as they are."""

from wiremark.documents.base import limits, refusals
from wiremark.errors import InputError


def read_plain(content: bytes) -> str:
    import chardet

    limits.require_size(len(content), limits.MARKUP_BYTES)
    encoding = chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(refusals.UNKNOWN)
    return content.decode(encoding, "replace")
