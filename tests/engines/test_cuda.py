"""Against what real torch and transformers drew on an H100: see record_cuda.py."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from tests.support import MODEL
from wiremark import Key
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.native import ScoredText

RECORD = json.loads(Path(__file__).with_name("cuda.json").read_text())


def generator(size):
    return Deployment(rng_device=RECORD["device"]).generator(size)


def digest(draw):
    whole = hashlib.sha256()
    for seed in RECORD["seeds"]:
        whole.update(draw(seed).astype(np.float64).tobytes())
    return whole.hexdigest()[:16]


@pytest.mark.parametrize("drawn", RECORD["tensors"], ids=lambda drawn: drawn["size"])
def test_whole_tensors_are_reproduced(drawn):
    size, cuda = drawn["size"], generator(drawn["size"])

    def uniforms(seed):
        return cuda.uniforms(np.full(size, seed, np.uint64), np.arange(size))

    assert digest(cuda.bits) == drawn["randint"]
    assert digest(uniforms) == drawn["rand"]
    assert digest(lambda seed: cuda.permutation(seed, size)) == drawn["randperm"]


def test_the_recorded_permutations_include_ties():
    for cuda, seed in (generator(30083), 16), (generator(50257), 13), (generator(270337), 5):
        unshuffled = np.argsort(cuda._keys(seed), kind="stable")
        assert seed in RECORD["seeds"]
        assert not np.array_equal(cuda.permutation(seed, cuda.size), unshuffled)


@pytest.mark.parametrize("reply", RECORD["replies"], ids=lambda reply: str(reply["config"])[:40])
def test_replies_generated_on_the_card_get_the_same_values(reply):
    key = Key.from_engine(
        "card", "transformers", reply["config"], MODEL, reply["vocab_size"], rng_device="cuda"
    )
    values = ScoredText(key.mark.prf, np.array(reply["token_ids"])).values()
    assert values.tolist() == reply["values"]


@pytest.mark.parametrize("size", [300, 50257, 300_000])
@pytest.mark.parametrize("share", [0.01, 0.25, 0.99])
def test_the_short_cut_gives_the_permutations_own_colours(size, share):
    cuda, count = generator(size), int(share * size)
    for seed in (1, 2**63 + 9):
        leading = cuda.leading(np.full(size, seed, np.uint64), np.arange(size), count)
        assert np.array_equal(
            np.flatnonzero(leading), np.sort(cuda.permutation(seed, size)[:count])
        )
