"""From logits to the choices that a sampler sees. Marked and unmarked drafts get the same."""

import math

import numpy as np

from wiremark.marks.scheme import Choices
from wiremark.models.runtime.network import Logits
from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.jit import compiled

# Tokens a million times less likely than the best are left out, which spares keying them all.
_NEGLIGIBLE = math.log(1e-6)
_COLDEST = 1e-6

# Repeats of a few tokens are ordinary language. Longer or more frequent ones become loops.
_ORDINARY_REPEAT = 5
_TOLERATED = 8
_PENALTY = 0.5


def choices_after(reply: Ints, logits: Logits, temperature: float, top_p: float) -> Choices:
    """`logits` [vocabulary] are overwritten."""
    _discourage_loops(reply, logits)
    ids, probs = _likely(logits, logits.max(), max(temperature, _COLDEST))
    if top_p < 1:
        order = np.argsort(-probs)
        kept = np.sort(order[: np.searchsorted(np.cumsum(probs[order]), top_p) + 1])
        ids, probs = ids[kept], probs[kept] / probs[kept].sum()
    return Choices(ids, probs)


@compiled
def _discourage_loops(reply: Ints, logits: Logits) -> None:
    """Lower each token by how much of the reply it would go on repeating, and how often."""
    tokens, excesses = [0][:0], [0][:0]
    for after in range(_ORDINARY_REPEAT + 1, len(reply)):
        length = 0
        while length < after and reply[after - 1 - length] == reply[len(reply) - 1 - length]:
            length += 1
        if length > _ORDINARY_REPEAT:
            if reply[after] not in tokens:
                tokens.append(reply[after])
                excesses.append(-_TOLERATED)
            excesses[tokens.index(reply[after])] += length - _ORDINARY_REPEAT
    for i in range(len(tokens)):
        logits[tokens[i]] -= _PENALTY * max(excesses[i], 0)


@compiled
def _likely(logits: Logits, best: float, temperature: float) -> tuple[Ints, Floats]:
    floor = np.float32(best + temperature * _NEGLIGIBLE)
    ids, count = np.empty(len(logits), np.int64), 0
    for token in range(len(logits)):
        ids[count] = token
        count += logits[token] >= floor
    weights = np.exp((logits[ids[:count]] - best).astype(np.float64) / temperature)
    return ids[:count], weights / weights.sum()
