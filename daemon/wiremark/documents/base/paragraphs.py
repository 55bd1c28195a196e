"""Gathering a document's paragraphs into the text that its writer typed or pasted."""

from collections.abc import Iterable

from wiremark.documents.base.omissions import close_gaps


def join_paragraphs(paragraphs: Iterable[str]) -> str:
    """A blank line parts paragraphs, unless the writer spaced them with empty ones already.

    Pasted text arrives one paragraph a line, and then its own line breaks are the true ones.
    """
    text = close_gaps("\n".join(paragraph.rstrip() for paragraph in paragraphs)).strip("\n")
    lines = text.split("\n")
    return text if lines.count("") * 8 >= len(lines) else "\n\n".join(filter(None, lines))


def with_halves_joined(text: str) -> str:
    """PDF and RTF spell an emoji as two surrogates, which a trip through UTF-16 joins."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
