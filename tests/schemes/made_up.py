"""A stand-in for a model, for tests that need many drafts: random words with random odds."""

import random
from dataclasses import replace
from functools import cache

import numpy as np

from tests.support import MODEL
from wiremark import Detector, Key
from wiremark.marks.scheme import Choices, DraftContext
from wiremark.models.tokenizer import load_tokenizer


def fixed_key(scheme, seed=0, **settings):
    key = Key.new("mine", scheme, MODEL, **settings)
    return replace(key, secret=random.Random(f"{scheme} {seed}").randbytes(len(key.secret)))


def check(key, text, **options):
    return Detector([key], assistant=None).check(text, **options)


@cache
def word_ids():
    pieces = enumerate(load_tokenizer(MODEL).pieces[:8000])
    return np.array([i for i, p in pieces if p[:1] == b" " and p[1:].isalpha() and 3 < len(p) < 8])


def word_choices(rng, count=12, evenness=0.25):
    """With the defaults, about 1.5 nats a token."""
    return Choices(rng.choice(word_ids(), count, False), rng.dirichlet(np.full(count, evenness)))


def written(key, length, message=None, seed=0, sampler=None):
    rng, tokenizer, reply = np.random.default_rng(seed), load_tokenizer(MODEL), []
    sample = sampler or key.mark.sampler(DraftContext(rng, tokenizer, message))
    for _ in range(length):
        reply.append(sample(reply, word_choices(rng)))
    return tokenizer.decode(reply)


def edited(text, fraction, rng):
    """With that fraction of the words replaced, dropped or followed by another."""
    words, kept = text.split(" "), []
    for word in words:
        other = words[rng.integers(len(words))]
        kept += [[other], [], [word, other]][rng.integers(3)] if rng.random() < fraction else [word]
    return " ".join(kept)
