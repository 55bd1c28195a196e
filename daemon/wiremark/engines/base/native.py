"""The engines' own statistics, which are shown for comparison and never decide a verdict."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wiremark.marks.keyed import KEY_BYTES, siphash
from wiremark.marks.window import Prf, contexts_of
from wiremark.stats.arrays import Bools, Floats, Ints, Words

# Whether a detector counts each context once, each n-gram once, or every repeat.
Once = Literal["context", "ngram"] | None
# What is counted once under each `scoring_method` of three_bricks and TextSeal.
ONCE_BY_METHOD: dict[str, Once] = {"none": None, "v1": "context", "v2": "ngram"}

# Stands for the tokens before a text's first.
PADDING = -1


@dataclass(frozen=True)
class ScoredText:
    """A text under one PRF, from which each detector picks its own positions."""

    prf: Prf
    ids: Ints

    def values(
        self,
        start: int | None = None,
        once: Once = None,
        *,
        width: int | None = None,
        history: int | None = None,
    ) -> NDArray[Any]:
        """The values from position `start`, by default the first with a whole context.

        A repeat is the same `width` tokens of context, within `history` positions.
        """
        start = self.prf.width if start is None else start
        tokens, contexts = self.ids[start:], self._contexts(self.prf.width)[start:]
        values = self.prf.values(self.prf.seeds(contexts, tokens), tokens)
        if once is None:
            return values
        rows = contexts if width is None else self._contexts(width)[start:]
        rows = rows if once == "context" else np.column_stack([rows, tokens])
        return values[_unseen(siphash(bytes(KEY_BYTES), rows), history or len(tokens))]

    def _contexts(self, width: int) -> Ints:
        return contexts_of(np.append(np.full(width, PADDING), self.ids), width)


def _unseen(hashes: Words, history: int) -> Bools:
    order = np.argsort(hashes, kind="stable")
    unseen = np.ones(len(hashes), np.bool_)
    unseen[order[1:]] = (np.diff(hashes[order]) != 0) | (np.diff(order) > history)
    return unseen


def z_of(green: Bools, gamma: float) -> float:
    spread = math.sqrt(max(len(green), 1) * gamma * (1 - gamma))
    return float(green.sum() - gamma * len(green)) / spread


def z_test(green: Bools, gamma: float) -> dict[str, float]:
    z = z_of(green, gamma)
    return {
        "num_tokens_scored": len(green),
        "num_green_tokens": int(green.sum()),
        "z_score": z,
        "p_value": math.erfc(z / math.sqrt(2)) / 2,
    }


def nats(uniforms: Floats) -> Floats:
    """The sum of -ln(1 - u) down each column."""
    total: Floats = -np.log1p(-uniforms).sum(axis=0)
    return total


def gamma_tail(count: float, total: float | Floats) -> float:
    from scipy.special import gammaincc

    return float(gammaincc(count, total)) if count else 1.0


def mixed_gamma_test(pairs: Floats, second_key_rate: float) -> tuple[float, float]:
    """The weighted sum for two keys, and the tail of a gamma law with its mean and variance."""
    weights = np.array([1 - second_key_rate, second_key_rate])
    total, variance = float(nats(pairs) @ weights), float(weights @ weights)
    return total, gamma_tail(len(pairs) / variance, total / variance)


def binomial_tail(least: int, count: int, gamma: float) -> float:
    from scipy.special import bdtrc

    return float(bdtrc(least - 1, count, gamma)) if least <= count else 0.0
