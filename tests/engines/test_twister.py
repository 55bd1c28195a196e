import numpy as np
import pytest

from wiremark.engines.torch_rng.twister import Cpu


def outputs(seed, count):
    """numpy's legacy generator is the same MT19937, seeded in the same way."""
    return np.random.RandomState(seed).randint(2**32, size=count, dtype=np.uint32).tolist()


def shuffled(seed, size):
    order = list(range(size))
    for step, word in enumerate(outputs(seed, size - 1)):
        other = step + word % (size - step)
        order[step], order[other] = order[other], order[step]
    return np.array(order)


def test_a_permutation_that_torch_printed():
    assert Cpu(10).permutation(15485863, 10).tolist() == [8, 5, 7, 0, 2, 6, 9, 1, 4, 3]


@pytest.mark.parametrize("size", [256, 8193, 50257, 262144])
def test_every_way_to_a_rank_agrees_with_the_plain_shuffle(size):
    cpu, rng = Cpu(size), np.random.default_rng(size)
    order = shuffled(2**32 - 1, size)
    assert np.array_equal(cpu.permutation(-1, size), order)
    # A few tokens are followed through the shuffle, and many are looked up after it.
    for count in (20, 200):
        ranks = np.append(rng.integers(size, size=count), [0, size // 4 - 1, size // 4, size - 1])
        seeds = np.full(len(ranks), 2**32 - 1, np.uint64)
        assert np.array_equal(cpu.ranks(seeds, order[ranks]), ranks)
        assert np.array_equal(cpu.leading(seeds, order[ranks], size // 4), ranks < size // 4)


def test_uniforms_under_interleaved_seeds():
    seeds, tokens = np.array([7, 9, 7, 9, 7], np.uint64), np.array([4999, 0, 623, 624, 0])
    expected = [
        outputs(seed, 5000)[token] % 2**24 / 2**24
        for seed, token in zip(seeds, tokens, strict=True)
    ]
    assert Cpu(5000).uniforms(seeds, tokens).tolist() == expected
