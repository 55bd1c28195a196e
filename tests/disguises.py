"""What happens to a text on its way to a reader, by accident or on purpose."""

import random
import re
import textwrap

from markdown_it import MarkdownIt


def hard_wrapped(text):
    return "\n".join(textwrap.fill(line, 66) for line in text.split("\n"))


def curly_quoted(text):
    text = re.sub(r'(?<!\S)"', "“", re.sub(r"(?<!\S)'", "‘", text))
    return text.replace('"', "”").replace("'", "’")


def sprinkled(character, share):
    def disguise(text):
        rng = random.Random(0)
        return re.sub(r"\w(?=\w)", lambda m: m[0] + character * (rng.random() < share), text)

    return disguise


def rendered(text):
    """As a browser copies it: no emphasis, heading or list marks, and one break after a block."""
    blocks = (block for block in MarkdownIt().parse(text) if block.content)
    return "\n".join(
        "".join(" " if "break" in part.type else part.content for part in block.children or [block])
        for block in blocks
    )


DISGUISES = {
    "hard wraps": hard_wrapped,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "doubled spaces": lambda text: text.replace(" ", "  "),
    "curly quotes": curly_quoted,
    "ligatures": lambda text: text.replace("ffi", "ﬃ").replace("fi", "ﬁ").replace("fl", "ﬂ"),
    "zero-width characters": sprinkled("\u200b", 0.5),
    "soft hyphens": sprinkled("\u00ad", 0.3),
    "look-alike letters": lambda text: text.translate(str.maketrans("aeopcT", "аеорсТ")),
    "rendered Markdown": rendered,
}
