"""Gathering a document's paragraphs into the text that its writer typed or pasted."""

from collections.abc import Iterable

from wiremark.documents.base.omissions import close_gaps


def join_paragraphs(paragraphs: Iterable[str]) -> str:
    """Put a blank line between paragraphs, unless at least one in eight is empty already.

    That is the sign of pasted text, in which each line became a paragraph. Its breaks are kept.
    """
    text = close_gaps("\n".join(paragraph.rstrip() for paragraph in paragraphs)).strip("\n")
    lines = text.split("\n")
    return text if lines.count("") * 8 >= len(lines) else "\n\n".join(filter(None, lines))


def join_surrogates(text: str) -> str:
    """PDF and RTF spell an emoji as two surrogates, which a trip through UTF-16 joins."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
