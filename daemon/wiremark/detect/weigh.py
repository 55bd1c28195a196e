"""One key's reading of a text, weighed into a p-value, passages and per-token scores."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from wiremark.marks.arrays import Floats
from wiremark.marks.law import CHANCES, Law
from wiremark.marks.passages import find_passages, log_mean_ratio
from wiremark.marks.scheme import Marks, Outcome, Tokens
from wiremark.marks.scores import UNINFORMED, ScoreTable

_SEARCH_SHARE = 0.2


@cache
def uninformed_table(law: Law) -> ScoreTable:
    return ScoreTable.comparing(law.marked_under(UNINFORMED), law.null)


@dataclass(frozen=True)
class Evidence:
    log_p: float
    z: float | None
    counted: int
    most_nats: float
    scores: Floats | None
    spans: list[tuple[int, int, float]]
    message: bytes | None = None
    notes: tuple[str, ...] = ()


def weigh(reading: Marks | Outcome, tokens: Tokens) -> Evidence:
    whole = (0, len(tokens.text))
    if isinstance(reading, Outcome):
        spans = [(*span, reading.log_p) for span in reading.spans or [whole]]
        most = 0 if reading.too_short else math.inf
        return Evidence(
            reading.log_p,
            None,
            reading.counted,
            most,
            reading.scores,
            spans,
            reading.message,
            tuple(reading.notes),
        )
    counted = reading.counted & tokens.usable
    table = uninformed_table(reading.law)
    levels = reading.levels[counted]
    total = table.total(np.zeros_like(levels), levels)
    ratios = np.where(counted, table.ratios[0, reading.levels], 0.0)
    log_p = min(
        total.log_p() - math.log(1 - _SEARCH_SHARE),
        -log_mean_ratio(ratios) - math.log(_SEARCH_SHARE),
        0,
    )
    found = [(int(tokens.bounds[a]), int(tokens.bounds[b]), p) for a, b, p in find_passages(ratios)]
    free = reading.law.marked[np.searchsorted(CHANCES, 0.25)]
    most = len(levels) * float(free @ np.log(free / reading.law.null + 1e-300))
    return Evidence(log_p, total.z(), len(levels), most, ratios, found or [(*whole, log_p)])
