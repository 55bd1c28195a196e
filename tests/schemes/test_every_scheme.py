"""What every scheme promises, shown with the real model and on prose that people wrote."""

from functools import cache
from itertools import cycle

import numpy as np
import pytest
from scipy import special, stats

from tests.engines.rates import excesses, passages
from tests.schemes.made_up import check, fixed_key
from tests.support import MODEL, STORY, human_prose
from wiremark import Detector, Drafter
from wiremark.draft.drafter import Request
from wiremark.marks.scheme import Choices, DraftContext
from wiremark.models.embedder import embed_if_ready
from wiremark.models.runtime.model import load_model
from wiremark.schemes import SCHEMES

# About twice what each needs, where that is not 200 tokens.
TOKENS = {
    "gumbel": 100,
    "kgw": 100,
    "permute-flip": 100,
    "exp-edit": 100,
    "undetectable": 120,
    "its-edit": 300,
    "prc": 600,
    "sir": 350,
    "adaptive": 350,
    "codeip": 300,
    "mpac": 300,
    "signature": 700,
    "bileve": 700,
}
MESSAGE = b"\x2a"
SLOW_TO_READ = "sir", "adaptive", "three-bricks", "codeip", "mpac"
UNBIASED = [
    *[(name, {}) for name in ("gumbel", "synthid", "unbiased", "dipmark", "three-bricks")],
    *[(name, {}) for name in ("exp-edit", "its-edit", "undetectable", "prc")],
    ("unbiased", {"reweight": "gamma"}),
]

pytestmark = pytest.mark.usefixtures("embedder")


def request(scheme, seed):
    key = fixed_key(scheme, "own")
    return Request(
        STORY,
        key=key,
        max_tokens=TOKENS.get(scheme, 200),
        temperature=1.3 if scheme == "prc" else 1.0,
        message=MESSAGE if key.mark.carries_message else None,
        seed=seed,
    )


@pytest.fixture(scope="module")
def drafts():
    """One batch. The model may end a story early, and is then asked again, whatever its score."""
    texts, waiting = {}, list(SCHEMES)
    for seed in range(5):
        requests = [request(scheme, seed) for scheme in waiting]
        for asked, draft in zip(requests, Drafter(MODEL).draft_many(requests), strict=True):
            texts[asked.key.scheme] = draft.text
            if len(draft.token_ids) >= 0.6 * asked.max_tokens:
                waiting.remove(asked.key.scheme)
    return texts


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_draft_is_found_by_its_own_key_and_no_other(scheme, drafts):
    key = fixed_key(scheme, "own")
    report = check(key, drafts[scheme])
    assert report.verdict == "found"
    assert report.message == (MESSAGE if key.mark.carries_message else None)
    assert check(fixed_key(scheme, "other"), drafts[scheme]).verdict in ("none", "too_short")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_draft_that_is_left_out_counts_for_nothing(scheme, drafts):
    text = drafts[scheme]
    report = check(fixed_key(scheme, "own"), text, left_out=[(0, len(text))])
    assert report.p_value > 0.5


@pytest.mark.parametrize("scheme", SCHEMES)
def test_scraps_are_too_short(scheme):
    for scrap in ("a", "🙂", "It was late."):
        assert check(fixed_key(scheme, "own"), scrap).verdict == "too_short"


@pytest.mark.parametrize("scheme", SCHEMES)
def test_repeating_a_sentence_does_not_pile_up_its_luck(scheme):
    for number in range(8):
        text = f"{human_prose(16, 16 * number)} " * 64
        assert check(fixed_key(scheme, number), text).p_value > 1e-4


@pytest.fixture(scope="module")
def embedding_once():
    """Embeddings are most of the cost of some schemes, and do not depend on the key."""
    embed = cache(embed_if_ready)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "wiremark.models.embedder.embed_if_ready", lambda texts, _: embed(tuple(texts))
        )
        yield


@pytest.mark.usefixtures("embedding_once")
@pytest.mark.parametrize("keys", [1, 20])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_p_values_on_human_prose_are_uniform_or_larger(scheme, keys):
    detectors = [Detector([fixed_key(scheme, f"{n} of {keys}")], None) for n in range(keys)]
    texts = passages(50 if scheme in SLOW_TO_READ else 200)
    p_values = [detector.result(text).p_value for text, detector in zip(texts, cycle(detectors))]
    assert not excesses(p_values)


@pytest.fixture(scope="module")
def choices():
    """16 real candidates, cooled until some are far likelier than others, so that a bias shows."""
    model = load_model(MODEL)
    ids = model.tokenizer.encode("The old keeper climbed the stairs and")
    logits = model.logits(np.append(ids, 0), len(ids))[0]
    likeliest = np.sort(np.argsort(logits)[-16:])
    return Choices(likeliest, special.softmax(logits[likeliest].astype(float) / 0.5))


def misfit(scheme, settings, choices):
    """The p-value, over random keys, of each token being chosen as often as the model would."""
    vocabulary, counts = load_model(MODEL).tokenizer, np.zeros(len(choices.ids))
    for number in range(150):
        draft_context = DraftContext(np.random.default_rng(number), vocabulary)
        sample, reply = fixed_key(scheme, number, **settings).mark.sampler(draft_context), []
        for _ in range(80):
            reply.append(sample(reply, choices))
        counts += np.bincount(np.searchsorted(choices.ids, reply), minlength=len(counts))
    return stats.chisquare(counts, choices.probs * counts.sum()).pvalue


@pytest.mark.parametrize(("scheme", "settings"), UNBIASED)
def test_unbiased_schemes_average_to_the_models_distribution(scheme, settings, choices):
    assert misfit(scheme, settings, choices) > 1e-4


@pytest.mark.parametrize("scheme", ["kgw", "permute-flip"])
def test_that_comparison_catches_biased_schemes(scheme, choices):
    assert misfit(scheme, {}, choices) < 1e-4
