"""Scoring each token's level by its log likelihood ratio, and summing the scores."""

from dataclasses import dataclass, replace

import numpy as np

from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.law import TOKEN_PROBS, Law
from wiremark.stats.tails import log_upper_tail, z_score

# The fraction of a marked text's tokens assumed to be edited, which bounds a token's lowest score.
_EDITED = 0.05
_STEPS_PER_NAT = 16

# The belief about a token's probability when no model has read the text: a bell curve in log odds,
# with about the mean and spread of a chat model's prose.
_ODDS = np.log(TOKEN_PROBS / (1 - TOKEN_PROBS))
_BELL = np.exp(-0.5 * ((_ODDS - 0.5) / 3.2) ** 2)
UNINFORMED: Floats = (_BELL / _BELL.sum())[None]


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Log likelihood ratios for G groups of tokens and L levels, and their null laws.

    Sums are taken over `steps`, the ratios rounded to whole numbers from 0, so that their tail
    is a finite convolution. A group is the tokens that share a belief. Groups may depend on the
    text and on a model, but never on the key.
    """

    ratios: Floats  # [G, L]; on unrelated text the mean of exp(ratio) is 1 at most
    steps: Ints  # [G, L]
    step_laws: Floats  # [G, highest step + 1]
    estimated_step_laws: Floats  # the same under `Law.estimate`, for z-scores

    @classmethod
    def for_law(cls, law: Law, beliefs: Floats) -> "ScoreTable":
        """The scores for G beliefs [G, len(TOKEN_PROBS)] about the chosen token's probability."""
        table = cls.comparing(law.marked_under(beliefs), law.null)
        if law.estimate is None:
            return table
        return replace(table, estimated_step_laws=_laws_of(table.steps, law.estimate))

    @classmethod
    def comparing(cls, marked: Floats, null: Floats) -> "ScoreTable":
        """The most powerful scores for telling each law `marked[g]` from `null` [L] or [G, L]."""
        ratios = np.log((1 - _EDITED) * marked / np.maximum(null, 1e-300) + _EDITED)
        steps = np.rint(ratios * _STEPS_PER_NAT).astype(np.int64)
        steps -= steps.min(axis=1, keepdims=True)
        # A common divisor only lengthens the convolution.
        steps //= max(np.gcd.reduce(steps, axis=None), 1)
        laws = _laws_of(steps, null)
        return cls(ratios, steps, laws, laws)

    def total(self, groups: Ints, levels: Ints) -> "ScoreSum":
        counts = np.bincount(groups, minlength=len(self.steps))
        return ScoreSum(self.step_laws, counts, int(self.steps[groups, levels].sum()))

    def z(self, total: "ScoreSum") -> float:
        return z_score(self.estimated_step_laws, total.counts, total.steps)


def _laws_of(steps: Ints, null: Floats) -> Floats:
    rows, size = zip(steps, np.broadcast_to(null, steps.shape), strict=True), steps.max() + 1
    return np.array([np.bincount(row, law, size) for row, law in rows], np.float64)


@dataclass(frozen=True)
class ScoreSum:
    """The sum of some tokens' scores, with each group's null law and number of tokens."""

    laws: Floats
    counts: Ints
    steps: int

    def log_p(self) -> float:
        return log_upper_tail(self.laws, self.counts, self.steps)
