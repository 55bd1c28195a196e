"""How a token's keyed value is distributed, with and without the mark."""

from dataclasses import dataclass

import numpy as np

from wiremark.stats.arrays import Floats

# The probabilities that the writer may have given the token it chose, evenly spaced in log odds.
TOKEN_PROBS: Floats = 1 / (1 + np.exp(-np.linspace(-9.0, 6.0, 31)))


@dataclass(frozen=True, eq=False)
class Law:
    """Keyed values fall into L levels.

    `null` must be exact, or err towards the levels that speak for the mark, since p-values rest on
    it. `marked` only decides how the levels are weighed: a poor model of it loses power, never
    validity. Score tables are cached by identity, so make each law once.
    """

    null: Floats  # [L]
    marked: Floats  # [len(TOKEN_PROBS), L]: the same, given the chosen token's probability
    # [L]: where `null` errs on purpose, the best estimate of the truth. Only z-scores use it.
    estimate: Floats | None = None

    def marked_under(self, beliefs: Floats) -> Floats:
        """[G, L], for G beliefs [G, len(TOKEN_PROBS)] about the chosen token's probability."""
        return beliefs @ self.marked
