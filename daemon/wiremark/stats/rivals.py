"""Evidence from the tokens that were not written.

Under a Gumbel mark the written token won a race, so its rivals' uniforms are small as surely as its
own is large. A model names the likely rivals from the text alone. With weights w that sum to 1,
min(-ln u / w) over them is Exp(1) on unrelated text, whether or not the model is right, and is
independent of the written token's u. On marked text it is larger.
"""

from dataclasses import dataclass

import numpy as np

from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.law import Law
from wiremark.stats.scores import ScoreTable

# The bins of that minimum are the rivals' levels.
_EDGES = np.array([0, 0.05, 0.12, 0.25, 0.45, 0.7, 1, 1.4, 1.9, 2.6, 3.5, np.inf])
RIVAL_NULL: Floats = -np.diff(np.exp(-_EDGES))

# Two keys' levels are too many to pair, so each key's are first pooled by their likelihood ratio.
_POOL_EDGES = np.arange(-3.9, 8, 0.2)


def rival_levels(uniforms: Floats, weights: Floats) -> Ints:
    """[n], for rivals [n, k]. A rival of weight 0 is not in the race."""
    with np.errstate(divide="ignore", invalid="ignore"):
        times = np.where(weights > 0, -np.log(uniforms) / weights, np.inf)
    first: Floats = times.min(axis=1)
    return np.searchsorted(_EDGES[1:-1], first)


@dataclass(frozen=True, eq=False)
class RaceScores:
    """Scores for a token's own level together with its rivals', under one key or either of two."""

    table: ScoreTable
    pools: Ints  # [G, own levels, rival levels]

    @classmethod
    def learned(
        cls, own: Law, beliefs: Floats, rival_laws: Floats, second_key_rate: float
    ) -> "RaceScores":
        """`rival_laws` [G, own levels, rival levels] is the law of the rivals' level on marked
        text, given the token's group and own level. `second_key_rate` is 0 under one key.
        """
        marked = own.marked_under(beliefs)[:, :, None] * rival_laws
        null = np.broadcast_to(np.outer(own.null, RIVAL_NULL), marked.shape)
        pools = np.searchsorted(_POOL_EDGES, np.log(marked / null + 1e-9))
        marked, null = _pooled(marked, pools), _pooled(null, pools)
        if second_key_rate:
            first = marked[:, :, None] * null[:, None, :]
            marked = (1 - second_key_rate) * first + second_key_rate * first.transpose(0, 2, 1)
            null = null[:, :, None] * null[:, None, :]
        flat = len(beliefs), -1
        return cls(ScoreTable.comparing(marked.reshape(flat), null.reshape(flat)), pools)

    def levels(self, groups: Ints, own: Ints, uniforms: Floats, weights: Floats) -> Ints:
        """The table's level for each token, from its own level and its rivals' [n, k, keys]."""
        levels = np.zeros_like(own)
        keys = uniforms.shape[2]
        for key, level in enumerate(np.unravel_index(own, [self.pools.shape[1]] * keys)):
            pool = self.pools[groups, level, rival_levels(uniforms[:, :, key], weights)]
            levels = levels * (len(_POOL_EDGES) + 1) + pool
        return levels


def _pooled(laws: Floats, pools: Ints) -> Floats:
    rows = zip(pools, laws, strict=True)
    return np.array([np.bincount(p.ravel(), law.ravel(), len(_POOL_EDGES) + 1) for p, law in rows])
