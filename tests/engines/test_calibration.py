"""An engine's randomness is never taken to be ideal."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.engines.poor_keys import POOR_KEYS, poor_key
from tests.engines.rates import most_allowed
from tests.engines.recorded import key_of, row
from tests.engines.texts import random_words
from tests.schemes.made_up import check, written
from tests.support import MODEL
from wiremark import Key
from wiremark.detect.evidence import SHORT_TEXT, uninformed_table, weigh_by_keys_alone
from wiremark.engines.base.calibration import ALLOWANCE, with_allowance
from wiremark.engines.base.published import DEMO_KEYS
from wiremark.marks.rules import EitherKey, GreenList, Gumbel, Tournament
from wiremark.marks.scheme import Tokens, TokenValues
from wiremark.marks.window import WindowScheme
from wiremark.models.tokenizer import load_tokenizer


def tokens_of(ids):
    return Tokens("", ids, None)


@cache
def long_text():
    return load_tokenizer(MODEL).encode(random_words(500_000))


def demo_key():
    return Key.from_engine("demo", "synthid-text", {"keys": DEMO_KEYS}, MODEL)


@pytest.mark.parametrize("name", POOR_KEYS)
def test_z_does_not_drift_with_length(name):
    mark = poor_key(name, vocab_size=8192).mark
    for length in (5000, len(long_text())):
        evidence = weigh_by_keys_alone(mark.read(tokens_of(long_text()[:length])), SHORT_TEXT)
        assert abs(evidence.z) < 4
        assert evidence.log_p > math.log(1e-3)


@pytest.mark.parametrize("name", ["hashed layers 100, 200...", "two equal keys, fused"])
def test_that_text_is_long_enough_to_show_a_drift(name):
    mark = poor_key(name).mark
    as_ideal = replace(mark.read(tokens_of(long_text())), law=mark.rule.law)
    assert weigh_by_keys_alone(as_ideal, SHORT_TEXT).log_p < math.log(1e-6)


def test_a_million_random_tokens_do_not_match_the_demonstration_keys():
    mark, ids = demo_key().mark, np.random.default_rng(0).integers(49152, size=1_000_000)
    marks = mark.read(tokens_of(ids))
    assert weigh_by_keys_alone(replace(marks, law=mark.rule.law), SHORT_TEXT).z > 5
    evidence = weigh_by_keys_alone(marks, SHORT_TEXT)
    assert abs(evidence.z) < 3
    assert evidence.log_p > math.log(0.1)


@pytest.mark.parametrize("name", [name for name in POOR_KEYS if poor_key(name).mark.measured])
def test_the_measured_law_bounds_the_tail_and_the_passage_search(name):
    """On fresh random text, high scores must be no commoner than the law says."""
    mark, ids = poor_key(name).mark, np.random.default_rng(1).integers(49152, size=200_000)
    table = uninformed_table(mark.read(tokens_of(ids[:100])).law)
    levels = mark.read(tokens_of(ids)).levels[mark.prf.width :]
    seen = np.bincount(table.steps[0, levels], minlength=table.step_laws.shape[1])[::-1].cumsum()
    allowed = table.step_laws[0, ::-1].cumsum() * len(levels)
    assert np.all(seen <= allowed + 3 * np.sqrt(allowed))
    assert np.exp(table.ratios[0, levels]).mean() <= 1


@pytest.mark.parametrize(
    "rule", [Gumbel(), GreenList(0.25, 2.0), Tournament(30), EitherKey(Gumbel(), 0.1)], ids=repr
)
def test_a_bias_within_the_allowance_never_adds_up(rule):
    ideal, count = rule.law, 1_000_000
    scores = uninformed_table(ideal).ratios[0]
    centred = scores - ideal.null @ scores
    leaning = ideal.null * (1 + 0.9 * ALLOWANCE * centred / math.sqrt(ideal.null @ centred**2))
    levels = np.random.default_rng(2).choice(len(leaning), count, p=leaning)

    def log_p(law):
        return weigh_by_keys_alone(
            TokenValues(levels, np.ones(count, bool), law, 4), SHORT_TEXT
        ).log_p

    assert log_p(ideal) < math.log(1e-6)
    assert log_p(with_allowance(ideal)) > math.log(0.01)


@pytest.mark.parametrize(
    ("engine", "fields", "secret", "text"),
    [
        ("textseal", {"watermark_type": "greenlist", "ngram": 4}, "secret_key", "a numbered list"),
        (
            "transformers",
            {"keys": DEMO_KEYS, "ngram_len": 4, "sampling_table_size": 1024},
            "sampling_table_seed",
            "ids in order",
        ),
    ],
)
def test_regular_text_does_not_make_a_linear_hash_lean(engine, fields, secret, text):
    ids = {
        "a numbered list": load_tokenizer(MODEL).encode(" ".join(map(str, range(3000)))),
        "ids in order": np.arange(300, 15_000),
    }[text]
    ours, as_ideal = [], []
    for number in np.random.default_rng(3).integers(2**40, size=150).tolist():
        mark = Key.from_engine("school", engine, fields | {secret: number}, MODEL).mark
        ours.append(weigh_by_keys_alone(mark.read(tokens_of(ids)), SHORT_TEXT).log_p)
        as_ideal.append(
            weigh_by_keys_alone(WindowScheme.read(mark, tokens_of(ids)), SHORT_TEXT).log_p
        )
    assert (
        np.sum(np.exp(ours) <= 0.01) <= most_allowed(150, 0.01) < np.sum(np.exp(as_ideal) <= 0.01)
    )


def test_a_result_does_not_depend_on_what_was_read_before():
    used, short = demo_key().mark, tokens_of(long_text()[:300])
    used.read(tokens_of(long_text()))
    assert used.read(short).law is demo_key().mark.read(short).law


@pytest.mark.parametrize("name", ["hashed layers 100, 200...", "table of 1,024"])
def test_a_poor_keys_own_mark_is_still_found(name):
    key = poor_key(name)
    assert check(key, written(key, 200)).verdict == "found"


def test_a_table_too_small_to_vouch_for_never_gives_found():
    fields = {"keys": DEMO_KEYS, "sampling_table_size": 512}
    key = Key.from_engine("school", "transformers", fields, MODEL, rng_device="cpu")
    assert check(key, written(key, 300)).verdict == "weak"


@pytest.mark.parametrize(
    ("name", "effective_width"),
    [
        *[("left hash 0", 0), ("added, 2^28", 0), ("product of 64", 0), ("rolling 0", 1)],
        *[("added, 1", 2), ("rolling 1", 4), ("vllm 0", 4)],
    ],
)
def test_a_key_with_few_seeds_is_known_to_have_little_context(name, effective_width):
    assert poor_key(name).mark.read(tokens_of(long_text()[:100])).effective_width == effective_width


def test_ids_beyond_the_vocabulary_size_are_not_counted():
    """They wrap around, so they would count one colour many times."""
    mark = key_of(row("unigram-watermark-unigram-1-wm"), vocab_size=256).mark
    assert mark.read(tokens_of(np.arange(5, 50_000, 256))).counted.sum() == 1
