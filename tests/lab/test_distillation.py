import numpy as np
import pytest

from tests.lab.students import NgramModel, fit_classifier, word_features
from tests.support import human_prose
from wiremark import InputError
from wiremark.lab import Drw, Ginsew
from wiremark.marks.scheme import Choices

SECRET = bytes(range(16))
WORDS = human_prose(16_000).split()
PHRASES = [" ".join(WORDS[start : start + 6]) for start in range(0, len(WORDS) - 6, 3)]


def other_secrets(count):
    return [np.random.default_rng(seed).bytes(16) for seed in range(count)]


@pytest.fixture(scope="module")
def classified():
    """Features of phrases, and a teacher's odds that each is from the prose's first half."""
    features = word_features(PHRASES)
    labels = np.eye(2)[(np.arange(len(PHRASES)) < len(PHRASES) // 2).astype(int)]
    return features, fit_classifier(features, labels, decay=3)(features)


def distil(features, served):
    """A student's outputs on the odd phrases, after learning from the even ones."""
    return fit_classifier(features[::2], served[::2])(features[1::2])


def test_drw_tells_a_distilled_student_from_a_clean_one(classified):
    features, original = classified
    mark = Drw(secret=SECRET)
    copied, clean = distil(features, mark.protect(PHRASES, original)), distil(features, original)
    assert mark.probe(PHRASES[1::2], copied, original[1::2]).found
    assert mark.probe(PHRASES[1::2], clean, original[1::2]).p_value > 1e-3


def test_drw_p_values_are_valid_under_other_keys(classified):
    _, original = classified
    phrases, original = PHRASES[:300], original[:300]
    suspect = Drw(secret=SECRET).protect(phrases, original)
    p = np.array(
        [Drw(secret=s).probe(phrases, suspect, original).p_value for s in other_secrets(300)]
    )
    assert np.mean(p <= 0.1) <= 0.1
    assert p.min() < 0.5


def test_drw_serves_probabilities_and_keeps_confident_labels():
    probs = np.tile([0.05, 0.9, 0.05], (200, 1))
    served = Drw(secret=SECRET, target=2).protect(PHRASES[:200], probs)
    assert np.allclose(served.sum(axis=1), 1)
    assert (served.argmax(axis=1) == 1).all()
    assert 0.2 < np.mean(served[:, 2] != 0.05) < 0.8


@pytest.mark.parametrize(
    ("probs", "cause"),
    [([[2.0, -1.0]], "softmax"), ([[np.nan, 1]], "softmax"), ([0.5, 0.5], "one row")],
)
def test_drw_refuses_what_is_not_a_table_of_probabilities(probs, cause):
    with pytest.raises(InputError, match=cause):
        Drw(secret=SECRET).protect(["a phrase"], probs)


def test_secrets_stay_out_of_reprs():
    assert "secret" not in repr(Drw()) + repr(Ginsew())


def test_ginsew_tells_a_distilled_student_from_a_clean_one():
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(1, 301)
    choices = Choices(np.arange(300), zipf / zipf.sum())
    prompts = [f"Write about topic{number}" for number in range(80)]

    def student_replies(teacher):
        lessons = (
            [sample([], choices) for _ in range(100)]
            for sample in map(teacher.sampler, prompts, range(80))
        )
        return [NgramModel([lesson], width=0).write(100, rng) for lesson in lessons]

    mark = Ginsew(secret=SECRET)
    assert mark.probe(prompts, student_replies(mark)).found
    assert mark.probe(prompts, student_replies(Ginsew(secret=bytes(16)))).p_value > 1e-3


def test_ginsew_gives_a_distribution_and_leaves_a_lone_candidate_alone():
    mark = Ginsew(secret=SECRET)
    assert mark.protect("Why?", np.arange(50), np.full(50, 0.02)).sum() == pytest.approx(1)
    assert mark.protect("Why?", np.array([7]), np.array([1.0])) == [1.0]
