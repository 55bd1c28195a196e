import numpy as np
import pytest

from tests.models.jobs import Wanderer, worst_divergence
from wiremark import UnavailableError
from wiremark.models.runtime.batcher import MOST_ROWS
from wiremark.models.runtime.model import load_model
from wiremark.models.runtime.network import Cache


@pytest.fixture
def runs(monkeypatch):
    """The shape [rows, new tokens] of each run of a network."""
    shapes, run = [], Cache.run

    def counted(cache, ids, *rest, **options):
        shapes.append(np.shape(ids))
        return run(cache, ids, *rest, **options)

    monkeypatch.setattr(Cache, "run", counted)
    return shapes


def test_replies_that_join_branch_and_leave_each_see_their_own_text(tiny, runs):
    rng = np.random.default_rng(0)
    jobs = [
        Wanderer([1, 2, 3, *rng.integers(0, 90, length)], rng.integers(1, 25), rng.integers(1, 4))
        for length in rng.integers(0, 280, 2 * MOST_ROWS)
    ]
    assert worst_divergence(load_model(tiny), jobs) < 0.01
    assert MOST_ROWS / 2 < max(rows for rows, _ in runs) <= MOST_ROWS


def test_a_chat_reads_only_its_new_turn(tiny, runs):
    model = load_model(tiny)
    first = Wanderer(range(80), 20)
    first.run_on(model)
    runs.clear()
    second = Wanderer([*first.branches[0], 7, 8, 9], 1)
    assert worst_divergence(model, [second]) < 0.01
    assert runs[0] == (1, 3)


def test_one_failing_reply_spares_the_others(tiny):
    model = load_model(tiny)
    sound, faulty = Wanderer([1, 2], 10), Wanderer([3, 4], 10)
    faulty.advance = lambda logits: 1 / 0
    model.batcher.submit(sound, faulty)
    assert isinstance(faulty.ended.get(), ZeroDivisionError)
    assert sound.ended.get() is None


def test_the_batcher_outlives_a_failed_run(tiny):
    model = load_model(tiny)
    assert isinstance(Wanderer([2**70], 3).run_on(model), UnavailableError)
    assert worst_divergence(model, [Wanderer([1, 2], 3)]) < 0.01
