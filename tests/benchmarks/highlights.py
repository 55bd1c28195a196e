"""How often a highlight takes in the writer's own words, and how much of a marked passage it shows.

python -m tests.benchmarks.highlights ESSAYS.jsonl...

The constants of `detect.authorship` were chosen on the even-numbered drafts among sentences of
Python's manual, so this uses the odd-numbered ones.
"""

import random
import sys
from collections import defaultdict
from unittest import mock

import numpy as np

from tests.benchmarks.false_positives import read_essays, remembering
from tests.benchmarks.fresh_drafts import fresh_drafts
from tests.mixtures import INTERLEAVED, LAYOUTS, mixture, own_and_shown
from tests.support import MODEL
from wiremark import Detector
from wiremark.detect.assistant import estimates
from wiremark.models.tokenizer import load_tokenizer

TOLERATED = 30  # the most of the writer's own characters that a highlight may cover
# Each draft is placed this often in each layout. The slow assistant reads only the first.
PLACINGS = 4


def long_drafts(scheme, count, parity):
    """(key, the first 250 tokens) of each draft that has so many."""
    tokenizer = load_tokenizer(MODEL)
    drafts = fresh_drafts(scheme, count, 300, size="135M")[parity::2]
    encoded = [(key, tokenizer.encode(text).tolist()) for key, _, text in drafts]
    return [(key, tokenizer.decode(ids[:250])) for key, ids in encoded if len(ids) >= 250]


def cases(essays, parity):
    """(kind of key, layout, assistant, key, text, which characters are marked)."""
    rng = random.Random(parity)
    for scheme, count in ("gumbel", 40), ("kgw", 20):
        for key, draft in long_drafts(scheme, count, parity):
            keys = {scheme: key} | ({"shared part": key.public()} if scheme == "gumbel" else {})
            for layout in LAYOUTS + INTERLEAVED:
                for placing in range(1 if layout == "whole" else PLACINGS):
                    text, marked = mixture(layout, draft, rng.sample(essays, 8), rng)
                    for model in [None] if placing else [None, MODEL]:
                        for kind, checking in keys.items():
                            yield kind, layout, model, checking, text, marked


def main(paths):
    results = defaultdict(list)
    with mock.patch.object(estimates, "expectations", remembering(estimates.expectations)):
        for kind, layout, model, key, text, marked in cases(read_essays(paths), parity=1):
            report = Detector([key], model, use_record=False).check(text)
            if report.verdict == "found":
                has_passage = layout != "whole" and layout not in INTERLEAVED
                for row in [layout, f"all, {kind}", "all"] if has_passage else [layout]:
                    results[model, row].append(own_and_shown(report, marked))
    for (model, row), found in sorted(results.items(), key=lambda item: str(item[0])):
        own, shown = np.transpose(found)
        print(
            f"{'assisted' if model else 'keys alone'}, {row}: {len(found)} found, "
            f"{np.sum(own > TOLERATED)} with over {TOLERATED} own characters, "
            f"{shown.mean():.0%} of the mark shown, {np.sum(shown == 0)} not placed"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
