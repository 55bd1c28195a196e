"""From a value for each token to a p-value, before any correction for the other keys."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from wiremark.marks.scheme import Evidence, TokenValues
from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.law import TOKEN_PROBS, Law
from wiremark.stats.passages import log_mean_ratio
from wiremark.stats.scores import UNINFORMED, ScoreTable

# A token is a free choice if the writer gave it a probability of about a quarter.
_FREE_CHOICE = int(np.searchsorted(TOKEN_PROBS, 0.25))


class AlphaSplit(NamedTuple):
    """How one trial's error budget is divided between its tests."""

    whole: float
    search: float
    assisted_search: float = 0.0


SHORT_TEXT = AlphaSplit(whole=0.8, search=0.2)
LONG_TEXT = AlphaSplit(whole=0.3, search=0.4, assisted_search=0.3)


@cache
def uninformed_table(law: Law) -> ScoreTable:
    """The scores to use when nothing is known of each token's probability."""
    return ScoreTable.for_law(law, UNINFORMED)


def weigh_by_keys_alone(values: TokenValues, split: AlphaSplit) -> Evidence:
    return weigh(values, uninformed_table(values.law), np.zeros_like(values.levels), split)


def weigh(values: TokenValues, table: ScoreTable, groups: Ints, split: AlphaSplit) -> Evidence:
    """Test the whole text and search it for passages, with a Bonferroni correction for both."""
    total = table.total(groups[values.counted], values.levels[values.counted])
    scores = token_scores(values, table, groups)
    whole = total.log_p() - math.log(split.whole)
    search = -log_mean_ratio(scores) - math.log(split.search)
    log_p, counted = min(whole, search, 0.0), int(total.counts.sum())
    return Evidence(log_p, counted, scores=scores, notes=values.notes, z=table.z(total))


def token_scores(values: TokenValues, table: ScoreTable, groups: Ints) -> Floats:
    return np.where(values.counted, table.ratios[groups, values.levels], 0.0)


@cache
def nats_when_fully_marked(law: Law) -> float:
    """The mean evidence from one marked token that was a free choice."""
    return float(law.marked[_FREE_CHOICE] @ uninformed_table(law).ratios[0])
