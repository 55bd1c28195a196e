"""What the part of a default key that was held back says about a text that bears its mark.

A real draft is marked by either sub-key at random. A forger has only the shared one. Both tests
below keep their error rates whatever the model, and however the text was edited.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wiremark.detect.report.fields import FOUND, WEAK
from wiremark.marks.rules import Gumbel
from wiremark.marks.scheme import Estimates, TokenValues
from wiremark.stats.arrays import Bools, Floats, Ints
from wiremark.stats.passages import find_passages
from wiremark.stats.scores import UNINFORMED, ScoreTable

Finding = Literal["confirmed", "cannot_confirm", "inconsistent"]

FORGERY_CONFIRMED = FOUND
DRAFT_CALLED_INCONSISTENT = WEAK

SENTENCES: dict[Finding, str] = {
    "confirmed": "The part of the key that is never shared confirms it: at least some of this text "
    "was drafted with the whole key. A forgery passes that test less than once in a million.",
    "cannot_confirm": "If you have shared this key, note that the part you keep back cannot "
    "confirm the mark. That is usual with a short or edited text.",
    "inconsistent": "This is inconsistent with a real draft: it bears the shared part of the key "
    "without the part held back, as a forgery would. A real draft looks like this less than once "
    "in 1,000 checks.",
}

_ODDS_STEPS = 100


@dataclass(frozen=True)
class Custody:
    finding: Finding
    # How often a text made without the part held back looks this much like a real draft.
    forgery_p_value: float
    # How often a real draft looks this much like a forgery.
    draft_p_value: float


def judge(
    marks: TokenValues, held_back: float, estimates: Estimates | None = None, tries: int = 1
) -> Custody:
    """`marks` is the whole key's reading, and the best of `tries` readings of the text."""
    law = Gumbel().law
    groups = estimates.groups if estimates else np.zeros_like(marks.levels)
    lifts = law.marked_under(estimates.beliefs if estimates else UNINFORMED) / law.null
    shared, held = np.divmod(marks.levels[marks.counted], len(law.null))
    reading = _Reading(shared, held, groups[marks.counted], lifts, held_back)
    forgery, draft = (
        min(math.exp(log_p) * tries, 1.0)
        for log_p in (reading.log_p_if_forged(law.null), reading.log_p_if_drafted())
    )
    # Forged text beside a real passage is still forged, so doubt comes first.
    if draft <= DRAFT_CALLED_INCONSISTENT:
        return Custody("inconsistent", forgery, draft)
    finding: Finding = "confirmed" if forgery <= FORGERY_CONFIRMED else "cannot_confirm"
    return Custody(finding, forgery, draft)


@dataclass(frozen=True)
class _Reading:
    shared: Ints  # [n] levels under each sub-key
    held: Ints
    groups: Ints
    lifts: Floats  # [G, L]: how much likelier a level is under the sub-key that marked it
    held_back: float

    def log_p_if_forged(self, null: Floats) -> float:
        """A forger cannot steer the held levels, so they follow `null` given all else."""
        first, second = (1 - self.held_back) * self.lifts, self.held_back * self.lifts
        alone = first + self.held_back
        inside = _in_passages(alone[self.groups, self.shared])
        kinds = (self.groups * len(null) + self.shared)[inside]
        kinds, groups = np.unique(kinds, return_inverse=True)
        group, level = np.divmod(kinds, len(null))
        drafted = null * (first[group, level, None] + second[group]) / alone[group, level, None]
        return _log_p(drafted, null, groups, self.held[inside])

    def log_p_if_drafted(self) -> float:
        """Of a token's two levels, a real draft's higher one is the held one often enough.

        Whichever of the two is the marked one, it is held with chance `held_back`. So this is a
        sign test, whose weights and passages must treat the two sub-keys alike.
        """
        one, other = self.lifts[self.groups, self.shared], self.lifts[self.groups, self.held]
        inside = _in_passages((one + other) / 2) & (self.shared != self.held)
        most = max(self.held_back, 1 - self.held_back)
        forged = np.maximum(one, other)[inside] / (one + other)[inside]
        steps, groups = np.unique(np.floor(forged * _ODDS_STEPS), return_inverse=True)
        forged = np.clip(steps / _ODDS_STEPS, most, None)
        shared_wins = (one > other)[inside].astype(np.int64)
        laws = np.stack([1 - forged, forged], axis=1)
        return _log_p(laws, np.array([1 - most, most]), groups, shared_wins)


def _in_passages(lifts: Floats) -> Bools:
    """True in the stretches that look marked, or everywhere if none does."""
    passages = find_passages(np.log(0.9 * lifts + 0.1))
    inside = np.full(len(lifts), not passages)
    for start, end, _ in passages:
        inside[start:end] = True
    return inside


def _log_p(rival: Floats, null: Floats, groups: Ints, levels: Ints) -> float:
    if not len(levels):
        return 0.0
    return ScoreTable.comparing(rival, null).total(groups, levels).log_p()
