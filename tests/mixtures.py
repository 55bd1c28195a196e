"""Essays that are partly a marked draft and partly a writer's own."""

import numpy as np

from tests.worksheets import sentences

LAYOUTS = [
    "start",
    "middle",
    "end",
    "between",
    "framed",
    "in a paragraph",
    "in a sentence",
    "whole",
]
# The author changes after every sentence, or every few words.
INTERLEAVED = ["alternate sentences", "scraps"]


def mixture(layout, draft, own_texts, rng):
    """The essay, and which of its characters are the draft's."""
    own = iter(sentences(" ".join(" ".join(own_texts).split())))

    def paragraph(characters=400):
        taken = next(own)
        while len(taken) < characters * rng.uniform(0.6, 1):
            taken += f" {next(own)}"
        return taken

    passage = _whole_sentences(draft, len(draft))
    match layout:
        case "start":
            parts = ["", passage, f"\n\n{paragraph()}\n\n{paragraph()}"]
        case "middle":
            parts = [f"{paragraph()}\n\n", passage, f"\n\n{paragraph()}"]
        case "end":
            parts = [f"{paragraph()}\n\n{paragraph()}\n\n", passage]
        case "between":
            first = _whole_sentences(draft, 600)
            parts = ["", first, f"\n\n{paragraph()}\n\n", draft[len(first) :].lstrip()]
        case "framed":
            parts = [f"{paragraph(50)} ", passage, f" {paragraph(50)}"]
        case "in a paragraph":
            parts = [f"{paragraph()} ", passage, f" {paragraph()}"]
        case "in a sentence":
            before, after = (paragraph(500).split() for _ in range(2))
            opening, closing = before[: -rng.randint(2, 10)], after[rng.randint(2, 10) :]
            words = draft.split(" ")[rng.randint(2, 6) : -1]
            parts = [" ".join([*opening, ""]), " ".join(words), " ".join(["", *closing])]
        case "alternate sentences":
            parts = [
                f"{part} " for pair in zip(own, sentences(draft), strict=False) for part in pair
            ]
        case "scraps":
            pairs = zip(_pieces(" ".join(own), 22), _pieces(draft, 10), strict=False)
            parts = [f"{part} " for pair in pairs for part in pair]
        case "whole":
            parts = ["", draft]
    marked = np.repeat(np.arange(len(parts)) % 2 == 1, [len(part) for part in parts])
    return "".join(parts), marked


def own_and_shown(report, marked):
    """How many of the writer's own characters are highlighted, and what share of the draft's."""
    shown = np.zeros_like(marked)
    for span in report.spans:
        shown[span.start : span.end] = True
    return int(np.sum(shown & ~marked)), float(shown[marked].mean())


def _whole_sentences(text, characters):
    """The text up to the last full stop among its first `characters`, if there is one."""
    return text[: text.rfind(".", 0, characters) + 1 or characters]


def _pieces(text, size):
    words = text.split()
    return [" ".join(words[n : n + size]) for n in range(0, len(words), size)]
