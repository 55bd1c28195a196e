"""Marks buried in long human text, and marks under disguise.

python -m tests.benchmarks.hidden_marks ESSAYS.jsonl...
"""

import random
import sys

import numpy as np

from tests.benchmarks.false_positives import read_essays
from tests.benchmarks.fresh_drafts import MODEL, fresh_drafts
from tests.disguises import DISGUISES
from wiremark import Detector
from wiremark.models.tokenizer import load_tokenizer

ASSISTANT = MODEL.format("135M")
TOKENIZER = load_tokenizer(ASSISTANT)
HUMAN_TOKENS = 12_000


def cut(text, tokens):
    return TOKENIZER.decode(TOKENIZER.encode(text)[:tokens].tolist())


def buried(passages, essays, rng):
    """Human sentences with the passages put between them, and which characters are marked."""
    human = cut("\n\n".join(rng.sample(essays, len(essays))), HUMAN_TOKENS)
    parts = [(f"{sentence}. ", False) for sentence in human.split(". ")]
    for passage in passages:
        parts.insert(rng.randrange(len(parts)), (f"{passage} ", True))
    truth = np.repeat([marked for _, marked in parts], [len(text) for text, _ in parts])
    return "".join(text for text, _ in parts), truth


def search(name, cases, essays):
    rng = random.Random(0)
    texts = [(key, *buried(passages, essays, rng)) for key, passages in cases]
    for assistant in None, ASSISTANT:
        overlaps = []
        for key, text, truth in texts:
            report, shown = Detector([key], assistant).check(text), np.zeros_like(truth)
            for span in report.spans:
                shown[span.start : span.end] = True
            if report.verdict == "found":
                overlaps.append((shown & truth).sum() / (shown | truth).sum())
        print(
            f"{name}, {'assisted' if assistant else 'keys alone'}: found {len(overlaps)} of "
            f"{len(cases)}, located {sum(overlap >= 0.7 for overlap in overlaps)}, median overlap "
            f"{np.median(overlaps):.2f}",
            flush=True,
        )


def disguise(name, drafts):
    def found(key, text):
        return Detector([key], ASSISTANT).check(text).verdict == "found"

    plain = [(key, text) for key, text in drafts if found(key, text)]
    print(f"{name}: {len(plain)} of {len(drafts)} found without a disguise. Lost to:")
    for label, change in DISGUISES.items():
        print(f"  {label}: {sum(not found(key, change(text)) for key, text in plain)}", flush=True)


def main(paths):
    essays, drafts = read_essays(paths), fresh_drafts("gumbel", 40, 300)
    whole = [(key, [cut(text, 200)]) for key, _, text in drafts if cut(text, 199) != text]
    search("200 tokens", whole, essays)
    pieces = []
    for key, _, text in fresh_drafts("gumbel", 16, 520):
        if len(ids := TOKENIZER.encode(text).tolist()) >= 400:
            pieces.append((key, [TOKENIZER.decode(ids[at : at + 80]) for at in range(0, 400, 80)]))
    search("five fragments of 80", pieces * 2, essays)
    for tokens in 300, 100:
        disguise(f"{tokens} tokens", [(key, cut(text, tokens)) for key, _, text in drafts])


if __name__ == "__main__":
    main(sys.argv[1:])
