"""Gathering a document's paragraphs into the text that its writer typed or pasted."""

from collections.abc import Iterable


def join_paragraphs(paragraphs: Iterable[str]) -> str:
    """A blank line parts paragraphs, unless the writer spaced them with empty ones already.

    Pasted text arrives one paragraph a line, and then its own line breaks are the true ones.
    """
    text = "\n".join(paragraph.rstrip() for paragraph in paragraphs).strip("\n")
    lines = text.split("\n")
    return text if lines.count("") * 8 >= len(lines) else "\n\n".join(filter(None, lines))
