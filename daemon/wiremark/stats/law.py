"""How a token's keyed value is distributed, with and without the mark."""

from dataclasses import dataclass

import numpy as np

from wiremark.stats.arrays import Floats

# A grid of the probabilities that the writing model may have given the token it chose, evenly
# spaced in log odds. A *belief* about that probability is a distribution over this grid.
TOKEN_PROBS: Floats = 1 / (1 + np.exp(-np.linspace(-9.0, 6.0, 31)))


@dataclass(frozen=True, eq=False)
class Law:
    """The distribution of a token's level: its keyed value, rounded to one of L whole numbers.

    `null` is that on unmarked text. P-values rest on it, so it must be exact, or overstate the
    levels that are evidence of the mark. `marked` only decides how levels are scored: a poor model
    loses power, never validity. Score tables are cached by identity, so make each law once.
    """

    null: Floats  # [L]
    marked: Floats  # [len(TOKEN_PROBS), L]: with the mark, given the chosen token's probability
    # [L]: where `null` errs on purpose, the best estimate of the truth. Only z-scores use it.
    estimate: Floats | None = None

    def marked_under(self, beliefs: Floats) -> Floats:
        """[G, L], for G beliefs [G, len(TOKEN_PROBS)] about the chosen token's probability."""
        return beliefs @ self.marked
