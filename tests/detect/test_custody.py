import numpy as np
import pytest
from scipy import stats

from tests.schemes.made_up import check, edited, fixed_key, written
from tests.support import MODEL, human_prose
from wiremark.detect.verdict.custody import examine
from wiremark.marks.rules import EitherKey, Gumbel
from wiremark.marks.scheme import Tokens, TokenValues
from wiremark.models.tokenizer import load_tokenizer

KEY = fixed_key("gumbel")
HELD_BACK = KEY.settings["held_back"]


def judged(text):
    tokenizer = load_tokenizer(MODEL)
    return examine(KEY.mark.read(Tokens(text, tokenizer.encode(text), tokenizer)))


def simulated(rng, chances, held_back):
    """Under the sub-key that chose it, a token of probability q has the value U ** q."""
    values, count = rng.random((len(chances), 2)), len(chances)
    values[np.arange(count), (rng.random(count) < held_back).astype(int)] **= chances
    rule = EitherKey(Gumbel(), HELD_BACK)
    return examine(
        TokenValues(rule.levels(values), np.ones(count, bool), rule.law, 3, held_back=HELD_BACK)
    )


def assert_uniform_or_larger(p_values):
    for rate in (0.001, 0.01, 0.1):
        assert np.sum(np.array(p_values) <= rate) <= stats.binom.isf(1e-3, len(p_values), rate)


def test_a_long_draft_is_confirmed_even_inside_other_text():
    assert judged(human_prose(800) + written(KEY, 600)).custody == "confirmed"


@pytest.mark.parametrize("seed", range(3))
def test_a_forgery_passes_the_public_check_and_is_called_inconsistent(seed):
    forged = written(KEY.public(), 600, seed=seed)
    assert check(KEY.public(), forged).verdict == "found"
    assert judged(forged).custody == "inconsistent"


def test_a_short_or_much_edited_draft_cannot_be_confirmed():
    assert judged(written(KEY, 30)).custody == "cannot_confirm"
    assert (
        judged(edited(written(KEY, 300), 0.4, np.random.default_rng(0))).custody == "cannot_confirm"
    )
    assert judged("Hi").custody == "cannot_confirm"


@pytest.mark.parametrize("chance", [1e-4, 0.1, 0.6])
@pytest.mark.parametrize("marked", [1.0, 0.3])
def test_both_error_rates_hold_however_free_the_model_was(chance, marked):
    rng = np.random.default_rng(0)
    chances = np.where(np.arange(300) < 300 * marked, chance, 1.0)
    assert_uniform_or_larger([simulated(rng, chances, HELD_BACK).draft_p_value for _ in range(200)])
    assert_uniform_or_larger([simulated(rng, chances, 0.0).forgery_p_value for _ in range(200)])
