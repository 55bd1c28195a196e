"""A test of p-values on honest text, sized to catch a rate three times too high at p <= 0.01."""

from functools import cache
from itertools import count

import numpy as np
from scipy import stats

from tests.engines.texts import prose

RATE, TOO_HIGH = 0.01, 0.03
# How often a sound detector may fail the test, and how often one at TOO_HIGH must.
FALSE_ALARMS, POWER = 1e-3, 0.95


def most_allowed(trials, rate):
    return stats.binom.isf(FALSE_ALARMS, trials, rate)


PASSAGES = next(
    trials
    for trials in count(100, 50)
    if stats.binom.sf(most_allowed(trials, RATE), trials, TOO_HIGH) >= POWER
)


@cache
def passages(words):
    """Passages of prose that do not overlap, from all over the first three million characters."""
    every = prose(3_000_000).split()
    starts = np.arange(PASSAGES) * (len(every) // PASSAGES)
    return [" ".join(every[start : start + words]) for start in starts]


def excesses(p_values):
    """For each rate that too many of the p-values reach, how many do."""
    assert len(p_values) == PASSAGES
    reached = {rate: int(np.sum(np.less_equal(p_values, rate))) for rate in (1e-6, RATE, 0.1, 0.5)}
    return {rate: many for rate, many in reached.items() if many > most_allowed(PASSAGES, rate)}
