"""How many edits a verdict would have survived."""

from bisect import bisect_left

import numpy as np

from wiremark.detect.evidence import uninformed_table
from wiremark.marks.scheme import TokenValues
from wiremark.stats.scores import ScoreSum


def edits_survived(values: TokenValues, log_threshold: float) -> int | None:
    """The most tokens that could be changed, added or cut, anywhere, with the whole-text test by
    keys alone still reaching `log_threshold`. None where there is no such bound.

    At worst each edit destroys the best scores in its window and puts the lowest in their
    place, and as many again where a repeat that was not counted becomes a first use.
    """
    if values.spoiled_by_edit is None:
        return None
    spoiled, table = values.spoiled_by_edit, uninformed_table(values.law)
    ascending = np.append(0, np.cumsum(np.sort(table.steps[0, values.levels[values.counted]])))
    count = len(ascending) - 1

    def fails(edits: int) -> bool:
        lost = edits * spoiled
        worst = ScoreSum(table.step_laws, np.array([count + lost]), int(ascending[count - lost]))
        return worst.log_p() > log_threshold

    return max(bisect_left(range(count // spoiled + 1), True, key=fails) - 1, 0) or None
