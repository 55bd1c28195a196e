"""TensorRT-LLM: Gumbel on splitmix64 and Philox. Its fields look like vLLM's, its values do not."""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format, TwoKeys
from wiremark.engines.base.native import ScoredText, gamma_tail, nats
from wiremark.engines.torch_rng.philox import HALF, ZERO, philox
from wiremark.engines.vllm import PhiloxGumbel
from wiremark.marks.keyed import GOLDEN, Word, mix
from wiremark.marks.rules import EitherKey, Gumbel
from wiremark.stats.arrays import Floats, Ints, Words
from wiremark.stats.jit import compiled


@dataclass(frozen=True)
class TensorRtUniforms:
    key: int = field(repr=False)
    width: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "TensorRtUniforms", self.key, self.width

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        return _seeds(np.uint64(self.key), np.array(contexts, order="C"))

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        return _uniforms(seeds, tokens)


@compiled
def _seeds(key: Word, contexts: Ints) -> Words:
    seeds = np.empty(len(contexts), np.uint64)
    for i in range(len(contexts)):
        seeds[i] = key
        for column in range(contexts.shape[1]):
            seeds[i] = mix((seeds[i] ^ np.uint64(contexts[i, column])) + GOLDEN)
    return seeds


@compiled
def _uniforms(seeds: Words, tokens: Ints) -> Floats:
    uniforms = np.empty(len(tokens))
    for i in range(len(tokens)):
        word = philox(np.uint64(tokens[i]), ZERO, ZERO, ZERO, seeds[i], seeds[i] >> HALF)[0]
        uniforms[i] = (2 * np.int64(word >> np.uint64(9)) + 1) * 2.0**-24
    return uniforms


class TensorRt(PhiloxGumbel):
    algorithm: Literal["gumbel", "gumbel_dual_key"] = "gumbel"
    allow_request_opt_out: bool = True

    def build(self, deployment: Deployment) -> Format:
        first = TensorRtUniforms(self.key, self.context_width)
        if self.algorithm == "gumbel":
            return self._format(first, Gumbel())
        second = TensorRtUniforms(int(mix(np.uint64(self.key ^ 0xD1B54A32D192ED03))), first.width)
        return self._format(TwoKeys(first, second), EitherKey(Gumbel(), self.alpha))

    def native_score(self, text: ScoredText) -> dict[str, float]:
        values = text.values(
            once=None if self.deduplicate_contexts == "none" else "context",
            history=self.deduplicate_contexts_max_history,
        )
        count, sums = len(values), np.atleast_1d(nats(values))
        score, p_value = sums[0], gamma_tail(count, sums[0])
        if self.algorithm == "gumbel_dual_key":
            of_both = gamma_tail(2 * count, sums.sum())
            score = score if p_value <= of_both else sums.mean()
            p_value = min(1, 2 * p_value, 2 * of_both)
        return {"score": score, "p_value": p_value, "num_scored": count}


def fresh() -> dict[str, dict[str, Any]]:
    shared = {"key": secrets.randbits(64), "context_width": 4, "allow_request_opt_out": False}
    return {name: {"algorithm": name, **shared} for name in ("gumbel_dual_key", "gumbel")}
