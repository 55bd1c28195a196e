"""Calibration of the assistant's estimates, and the scores that follow from it.

Tokens are grouped by that estimate, and by what the assistant knew. `python -m
training.score_table` measures, for each group, the probability that the writer really gave them.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from wiremark.marks.rules import Gumbel
from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.law import Law
from wiremark.stats.rivals import RIVAL_NULL, RaceScores
from wiremark.stats.scores import ScoreTable

TABLE_FILE = Path(__file__).with_name("score_table.npz")

_LOG_ODDS = np.array([-7, -5, -3.5, -2.5, -1.7, -1, -0.3, 0.4, 1.1, 1.8, 2.6, 3.5, 5])
_EDGES = -np.log1p(np.exp(-_LOG_ODDS))
BINS = len(_EDGES) + 1
# What the assistant knew. A token that its tokenizer cut otherwise is REGROUPED, and has no rivals.
UNPROMPTED, PROMPTED, REGROUPED = range(3)


def groups_of(log_probs: Floats, knowledge: int | Ints) -> Ints:
    return np.searchsorted(_EDGES, log_probs) + BINS * knowledge


@dataclass(frozen=True)
class Learned:
    beliefs: Floats  # [groups, len(TOKEN_PROBS)]
    rival_laws: Floats  # [groups, own levels, rival levels]


@cache
def learned() -> Learned:
    with np.load(TABLE_FILE) as file:
        beliefs, rival_laws = (file[name].astype(np.float64) for name in ("beliefs", "rival_laws"))
    no_rivals = np.broadcast_to(RIVAL_NULL, rival_laws[:BINS].shape)
    beliefs, rival_laws = np.vstack([beliefs, beliefs[:BINS]]), np.vstack([rival_laws, no_rivals])
    # Single precision on disk leaves the sums a little off 1.
    return Learned(*(laws / laws.sum(axis=-1, keepdims=True) for laws in (beliefs, rival_laws)))


@cache
def assisted_table(law: Law) -> ScoreTable:
    return ScoreTable.for_law(law, learned().beliefs)


@cache
def race_scores(second_key_rate: float) -> RaceScores:
    return RaceScores.learned(
        Gumbel().law, learned().beliefs, learned().rival_laws, second_key_rate
    )
