"""HTML pages and web archives."""

from wiremark.documents.base.format import Format
from wiremark.documents.base.omissions import Omissions


def _read(suffix: str, content: bytes, omissions: Omissions) -> str:
    from wiremark.documents.formats.web.reader import read_web

    return read_web(suffix, content, omissions)


# Many sites export a web page under the name of a Word file, and Word opens it as one.
FORMAT = Format(_read, suffixes=("html", "htm", "xhtml", "mht", "mhtml", "doc"))
