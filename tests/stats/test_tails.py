import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wiremark.stats.passages import find_passages, log_mean_ratio
from wiremark.stats.tails import log_upper_tail


@pytest.mark.parametrize(
    ("count", "greens"),
    [(1, 1), (100, 20), (100, 60), (100, 100), (5000, 2000), (400_000, 103_000)],
)
def test_one_law_of_two_scores_gives_the_binomial_tail(count, greens):
    ours = log_upper_tail(np.array([[0.75, 0.25]]), np.array([count]), greens)
    assert ours == pytest.approx(stats.binom.logsf(greens - 1, count, 0.25), rel=1e-8)


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_a_sum_of_several_laws_matches_plain_convolution(seed, place):
    rng = np.random.default_rng(seed)
    laws, counts = rng.dirichlet(np.full(12, 0.7), 3), rng.integers(0, 12, 3)
    law_of_sum = np.ones(1)
    for law in np.repeat(laws, counts, axis=0):
        law_of_sum = np.convolve(law_of_sum, law)
    total = round(place * (len(law_of_sum) - 1))
    exact = math.log(law_of_sum[total:].sum())
    assert exact - 1e-7 <= log_upper_tail(laws, counts, total) <= exact + 1e-3


def test_the_search_has_mean_one_on_unrelated_text():
    # Every text of 10 tokens whose ratio is 1.5 or 0.5, each as likely.
    texts = np.log(0.5 + (np.arange(1024)[:, None] >> np.arange(10) & 1))
    assert np.mean([math.exp(log_mean_ratio(text)) for text in texts]) == pytest.approx(1)


def test_the_search_adds_up_passages_and_places_them():
    ratios = np.full(5000, -0.3)
    ratios[1000:1060] = ratios[4000:4060] = 0.5
    assert [passage[:2] for passage in find_passages(ratios)] == [(1000, 1060), (4000, 4060)]
    assert log_mean_ratio(ratios) > 1.8 * log_mean_ratio(ratios[:3000]) > 20
