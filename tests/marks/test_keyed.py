import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wiremark.marks.keyed import keyed_words, siphash
from wiremark.marks.rules import EitherKey, GreenList, Gumbel, Tournament
from wiremark.marks.window import first_uses


@pytest.mark.parametrize(
    ("length", "expected"),
    [(0, 0x726FDB47DD0E0E31), (8, 0x93F5F5799A932462), (16, 0x3F2ACC7F57C29BDB)],
)
def test_siphash_gives_its_authors_values(length, expected):
    message = np.frombuffer(bytes(range(length)), "<i8")
    assert siphash(bytes(range(16)), message[None]).tolist() == [expected]


def test_keyed_words_are_the_splitmix64_stream():
    words = keyed_words(np.full(2, 1234567, np.uint64), np.arange(2))
    assert words.tolist() == [6457827717110365317, 3203168211198807973]


@given(st.lists(st.integers(0, 20) | st.integers(0, 2**64 - 1)))
def test_first_uses_marks_each_word_once(words):
    expected = [word not in words[:place] for place, word in enumerate(words)]
    assert first_uses(np.array(words, np.uint64)).tolist() == expected


@pytest.mark.parametrize(
    ("rule", "random_values"),
    [
        (Gumbel(), lambda rng, n: rng.random(n)),
        (EitherKey(Gumbel(), 0.2), lambda rng, n: rng.random((n, 2))),
        (GreenList(0.25, 2.0), lambda rng, n: rng.random(n) < 0.25),
        (Tournament(30), lambda rng, n: rng.integers(0, 2**64, n, np.uint64)),
    ],
)
def test_levels_of_random_values_follow_the_null_law(rule, random_values):
    count, null = 400_000, rule.law.null
    levels = rule.levels(random_values(np.random.default_rng(0), count))
    seen = np.bincount(levels, minlength=len(null)) / count
    assert np.abs(np.cumsum(seen - null)).max() < 2 / np.sqrt(count)
    assert rule.law.marked.sum(axis=1) == pytest.approx(1)
