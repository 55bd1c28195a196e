"""A seeded stand-in for a model, so that a sampler's choices can be compared between releases.

The frozen results depend on every line here. Add to this file, but change nothing in it.
"""

import hashlib
import random

import numpy as np

from wiremark.marks.scheme import Choices, DraftContext
from wiremark.models.embedder import embed
from wiremark.models.tokenizer import load_tokenizer

MESSAGE = b"\x2a"
_FOREIGN = (
    "등대지기는 밤마다 계단을 올랐다. Ο φαροφύλακας ανέβαινε. 灯台守は階段を上った。Смотритель."
)


def sampled(mark, tokenizer_name, pools=None):
    """The tokens that `mark` chooses, one from each pool of candidates."""
    tokenizer, odds, reply = load_tokenizer(tokenizer_name), random.Random(0), []
    message = MESSAGE if mark.carries_message else None
    sample = mark.sampler(DraftContext(np.random.default_rng(0), tokenizer, message, embed))
    for pool in pools or _varied_pools(tokenizer):
        ids = sorted({pool[int(odds.random() * len(pool))] for _ in range(12)})
        weights = np.array([odds.random() ** 2 for _ in ids])
        reply.append(int(sample(reply, Choices(np.array(ids), weights / weights.sum()))))
    return reply


def words(tokenizer):
    pieces = enumerate(tokenizer.pieces[:8000])
    return [i for i, p in pieces if p[:1] == b" " and p[1:].isalpha() and 3 < len(p) < 8]


def _varied_pools(tokenizer):
    """English words, then two words alone so that contexts repeat, then parts of letters."""
    english = words(tokenizer)
    return [english] * 30 + [english[:2]] * 30 + [tokenizer.encode(_FOREIGN).tolist()] * 30


def digest(tokens):
    return hashlib.sha256(str(tokens).encode()).hexdigest()[:16]
