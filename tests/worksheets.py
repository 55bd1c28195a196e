"""Worksheets made from a text, and the answers that honest students would hand in."""

import re

BLANKS = ["_____", "({}) _____", "({})", "......", "[{}]", "{}.____", "", "???"]


def gap_fill(words, every, blank="_____", space=" "):
    """The sheet, with every nth word blank. `blank` may have a place for its number."""
    return space.join(
        word if n % every else blank.format(n // every) for n, word in enumerate(words, 1)
    )


def filled_in(words, every, rng, right=0.5, space=" "):
    """An answer. A gap that is not `right` gets another word of the text, or two, or none."""
    return space.join(
        word
        if n % every or rng.random() < right
        else space.join(rng.sample(words, rng.choice([1, 1, 1, 1, 2, 0])))
        for n, word in enumerate(words, 1)
    )


def sentences(text):
    return re.split(r"(?<=[.!?])\s+", text.strip())


def shuffled(items, rng):
    return rng.sample(items, len(items))


def jumbled_words(text, rng):
    """A sheet on which each sentence's words are to be put in order."""
    lines = (" / ".join(shuffled(sentence.split(), rng)) for sentence in sentences(text))
    return "\n".join(f"{n}) {line}" for n, line in enumerate(lines, 1))
