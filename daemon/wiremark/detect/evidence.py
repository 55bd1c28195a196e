"""Per-token values weighed into a p-value, before any correction for the keys tried."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from wiremark.marks.scheme import Outcome, TokenValues
from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.law import CHANCES, Law
from wiremark.stats.passages import log_mean_ratio
from wiremark.stats.scores import UNINFORMED, ScoreTable

# A fully marked text is taken to give its tokens this probability: a real choice at every step.
_FREE_CHOICE = int(np.searchsorted(CHANCES, 0.25))


@dataclass(frozen=True)
class Shares:
    """How one reading's error budget is split between its tests."""

    whole: float
    search: float
    assisted_search: float = 0.0


SHORT_TEXT = Shares(whole=0.8, search=0.2)
LONG_TEXT = Shares(whole=0.3, search=0.4, assisted_search=0.3)


@dataclass(frozen=True)
class Evidence:
    log_p: float
    counted: int
    z: float | None
    ratios: Floats | None  # [n] log likelihood ratios, 0 for tokens not counted
    whole: bool  # the text as a whole said more than any passages did


@cache
def uninformed_table(law: Law) -> ScoreTable:
    return ScoreTable.for_law(law, UNINFORMED)


def from_keys_alone(reading: TokenValues | Outcome, shares: Shares) -> Evidence:
    if isinstance(reading, Outcome):
        return Evidence(reading.log_p, reading.counted, None, reading.scores, whole=True)
    return weigh(reading, uninformed_table(reading.law), np.zeros_like(reading.levels), shares)


def weigh(marks: TokenValues, table: ScoreTable, groups: Ints, shares: Shares) -> Evidence:
    """Test the whole text and search it for passages, paying for both."""
    total = table.total(groups[marks.counted], marks.levels[marks.counted])
    ratios = token_ratios(marks, table, groups)
    whole = total.log_p() - math.log(shares.whole)
    search = -log_mean_ratio(ratios) - math.log(shares.search)
    counted = int(total.counts.sum())
    return Evidence(min(whole, search, 0.0), counted, table.z(total), ratios, whole <= search)


def token_ratios(marks: TokenValues, table: ScoreTable, groups: Ints) -> Floats:
    return np.where(marks.counted, table.ratios[groups, marks.levels], 0.0)


@cache
def nats_when_fully_marked(law: Law) -> float:
    """The evidence that one token gives, on average, where the writer had a real choice."""
    return float(law.marked[_FREE_CHOICE] @ uninformed_table(law).ratios[0])
