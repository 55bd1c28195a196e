"""HTML pages and web archives."""

from wiremark.documents.base.format import FileInput, Format


def _read(file: FileInput) -> str:
    from wiremark.documents.formats.web.reader import read_web

    return read_web(file.suffix, file.content, file.omissions)


# Many sites export a web page under the name of a Word file, and Word opens it as one.
FORMAT = Format(_read, suffixes=("html", "htm", "xhtml", "mht", "mhtml", "doc"))
