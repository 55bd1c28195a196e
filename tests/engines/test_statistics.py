"""What holds for every format under keys that the recorded vectors never saw."""

import math
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np
import pytest

from tests.engines.poor_keys import poor_key
from tests.engines.rates import PASSAGES, RATE, TOO_HIGH, excesses, passages
from tests.engines.recorded import key_of, one_of_each_format, rekeyed, row
from tests.support import MODEL, STORY, human_prose
from wiremark import Detector, Drafter, InputError, Key
from wiremark.draft.drafter import Request
from wiremark.engines.base.seeded import hash_table
from wiremark.engines.torch_rng.twister import Cpu
from wiremark.marks.scheme import Choices, DraftContext, Tokens
from wiremark.models.tokenizer import load_tokenizer


def tokens_of(text):
    tokenizer = load_tokenizer(MODEL)
    return Tokens(text, tokenizer.encode(text), tokenizer)


each_format = pytest.mark.parametrize(
    "sample", one_of_each_format(), ids=lambda sample: sample["id"]
)


def p_values_on_prose(key):
    detector = Detector([key], assistant=None)
    return [detector.result(text).p_value for text in passages(50)]


@each_format
def test_p_values_on_human_prose_are_uniform_or_larger_under_one_key(sample):
    # A smaller vocabulary is quicker to shuffle.
    key = rekeyed(sample, np.random.default_rng(0), vocab_size=8192, rng_device="cpu")
    assert not excesses(p_values_on_prose(key))


@pytest.mark.parametrize(
    "name", ["hashed layers 100, 200...", "table of 1,024", "two equal keys, fused", "rolling 0"]
)
def test_so_are_they_under_a_poor_key(name):
    assert not excesses(p_values_on_prose(poor_key(name)))


def test_that_test_catches_a_rate_three_times_too_high_and_passes_the_right_one():
    uniforms = np.random.default_rng(0).random((400, PASSAGES))
    too_small = np.where(uniforms < TOO_HIGH, uniforms * RATE / TOO_HIGH, uniforms)
    assert np.mean([RATE in excesses(p_values) for p_values in too_small]) > 0.92
    assert np.mean([bool(excesses(p_values)) for p_values in uniforms]) < 0.02


@each_format
def test_counted_levels_follow_the_null_law_on_repetitive_prose(sample):
    """Counting a repeat twice would spread the sums wider than the law allows."""
    rng, tokens, sums = np.random.default_rng(1), tokens_of(human_prose(60) * 6), []
    for _ in range(30):
        marks = rekeyed(sample, rng).mark.read(tokens)
        levels, every = marks.levels[marks.counted], np.arange(len(marks.law.estimate))
        mean = marks.law.estimate @ every
        variance = marks.law.estimate @ (every - mean) ** 2
        sums.append((levels - mean).sum() / np.sqrt(len(levels) * variance))
    assert abs(np.mean(sums)) < 0.8
    assert 0.5 < np.std(sums) < 1.6


def test_tokens_that_share_a_seed_are_counted_once_whatever_their_ngrams():
    """A skip-gram's seed comes from its oldest token alone."""
    ids = np.array([[100, *range(start, start + 4), 200] for start in range(1000, 1200, 4)]).ravel()
    marks = key_of(row("lm-watermarking-extended-3-wm")).mark.read(Tokens("", ids, None))
    assert marks.counted[ids == 200].sum() == 1
    assert marks.effective_width == 1


def test_synthid_layers_with_the_same_bits_count_once():
    def mark(keys):
        return Key.from_engine("school", "transformers", {"keys": keys, "ngram_len": 3}, MODEL).mark

    tokens = tokens_of(human_prose(100))
    repeated, distinct = mark([5, 9, 5, 9 + 2**16, 11]).read(tokens), mark([5, 9, 11]).read(tokens)
    assert repeated.law is distinct.law
    assert np.array_equal(repeated.levels, distinct.levels)


@pytest.mark.parametrize(
    "prf",
    [
        *("multiplicative", "minfunc", "anchored_skipgram", "simple_skip"),
        *("minskipgram", "position", "noncomm"),
    ],
)
def test_the_hashes_that_have_no_vectors_agree_with_their_plain_formulas(prf):
    def signed(number):
        return (number + 2**63) % 2**64 - 2**63

    def hashed(number):
        return int(table[signed(number) % 1000003]) + 1

    table, key = hash_table(Cpu(1000003), 2971215073, 1000003), 2**62 + 3
    window = [50256, 49999, 31, 48000, 45678]
    hashes = [hashed(key * token) for token in window]
    expected = {
        "multiplicative": key * signed(math.prod(window)),
        "minfunc": key * min(window),
        "anchored_skipgram": hashes[0] * hashes[-1],
        "simple_skip": signed(math.prod(hashes[::2])),
        "minskipgram": min(map(math.prod, combinations(hashes, 2))),
        "position": signed(key * sum(place * token for place, token in enumerate(window, 1))),
        "noncomm": reduce(lambda seed, token: seed * hashed(seed * token) % 2**32, window, key),
    }
    config = {"seeding_scheme": f"ff-{prf}_prf-5-False-{key}"}
    mark = Key.from_engine("school", "lm-watermarking", config, MODEL, rng_device="cuda").mark
    assert mark.prf.seeds(np.array([window]), np.array([0])) == [expected[prf] % (2**64 - 1)]


@pytest.mark.parametrize(
    "name",
    [
        *("vllm-dual_key_gumbel-1-wm", "sglang-gumbel_dual_key-1-wm", "sglang-synthid-1-wm"),
        *("tensorrt-llm-gumbel-1-wm", "transformers-synthid-1-wm"),
    ],
)
def test_unbiased_formats_follow_the_model_over_keys(name):
    rng, choices = (
        np.random.default_rng(2),
        Choices(np.array([3, 50, 700]), np.array([0.6, 0.3, 0.1])),
    )
    mark = rekeyed(row(name), rng).mark
    sample = mark.sampler(DraftContext(rng, None))
    chosen = [sample(rng.integers(40000, size=4).tolist(), choices) for _ in range(800)]
    assert [chosen.count(token) / 800 for token in choices.ids] == pytest.approx(
        choices.probs, abs=0.07
    )


def test_drafts_under_engines_keys_and_our_synthid_are_found():
    rng = np.random.default_rng(3)
    names = "vllm-dual_key_gumbel-1-wm", "sglang-gumbel-1-wm", "sglang-synthid-1-wm"
    keys = [rekeyed(row(name), rng, tokenizer=MODEL) for name in names]
    keys.append(replace(Key.new("ours", "synthid"), secret=bytes(range(16))))
    requests = [Request(STORY, key=key, max_tokens=120, temperature=1.0, seed=1) for key in keys]
    for key, draft in zip(keys, Drafter(MODEL).draft_many(requests), strict=True):
        assert Detector([key], assistant=None).check(draft.text).verdict == "found", key.scheme


def test_a_key_that_cannot_draft_says_so():
    with pytest.raises(InputError, match="cannot make it"):
        key_of(row("markllm-DIP-1-wm")).mark.sampler(DraftContext(np.random.default_rng(0), None))
    with pytest.raises(InputError, match="belongs to the vocabulary"):
        key_of(row("vllm-gumbel-2-wm")).following(MODEL)
