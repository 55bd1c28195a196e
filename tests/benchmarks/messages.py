"""How often a 32-bit message comes back whole, and whether a wrong one is ever shown.

python -m tests.benchmarks.messages FOLDER    (drafts are kept in FOLDER)
"""

import random
import sys
from collections import Counter

import numpy as np

from tests.benchmarks.long_drafts import MODEL_360M, on_file, prompt
from tests.schemes.made_up import check, edited, fixed_key
from tests.support import MODEL
from wiremark import Detector, Drafter
from wiremark.draft.drafter import Request

DRAFTS, TOKENS, TRIALS = 30, 300, 1000


def key_of(scheme, number):
    """Drafts share keys in pairs, so that two messages can be spliced under one key."""
    return fixed_key(scheme, number // 2)


def message_of(number):
    return random.Random(number).randbytes(4)


def drafts(scheme):
    requests = [
        Request(prompt(n), key=key_of(scheme, n), max_tokens=TOKENS, message=message_of(n), seed=n)
        for n in range(DRAFTS)
    ]
    return [draft.text for draft in Drafter(MODEL_360M, use_record=False).draft_many(requests)]


def outcome(report, *right):
    return "none" if report.message is None else "right" if report.message in right else "wrong"


def trial(scheme, texts, number, rng):
    """Up to 30% of words are edited. In one trial of four, two drafts are spliced first."""
    own, twin = number % DRAFTS, number % DRAFTS ^ 1
    text, right = texts[own], [message_of(own)]
    if rng.random() < 0.25:
        cut = rng.integers(len(text))
        text, right = text[:cut] + texts[twin][cut:], [*right, message_of(twin)]
    return outcome(check(key_of(scheme, own), edited(text, rng.uniform(0, 0.3), rng)), *right)


def main(folder, *schemes):
    for scheme in schemes or ("three-bricks", "mpac"):
        texts = on_file(folder, scheme, lambda scheme=scheme: drafts(scheme))
        for label, assistant in (("keys alone", None), ("assisted", MODEL)):
            reports = [
                Detector([key_of(scheme, n)], assistant).check(text) for n, text in enumerate(texts)
            ]
            counts = Counter(outcome(report, message_of(n)) for n, report in enumerate(reports))
            print(f"{scheme}, {label}: {dict(counts)}", flush=True)
        rng = np.random.default_rng(0)
        counts = Counter(trial(scheme, texts, number, rng) for number in range(TRIALS))
        print(f"{scheme}, {TRIALS} trials with edits: {dict(counts)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
