"""vLLM: Gumbel on Philox, with one key or two."""

import hashlib
import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from wiremark.engines.base.config import Count, EngineConfig, Probability, Unsigned, Width
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ScoredText, gamma_tail, mixed_gamma_test, nats
from wiremark.engines.torch_rng.philox import HALF, LOW, ZERO, philox, word_of
from wiremark.marks.keyed import Word
from wiremark.marks.rules import EitherKey, Gumbel, SamplingRule
from wiremark.marks.window import Pair, Prf
from wiremark.stats.arrays import Floats, Ints, Words
from wiremark.stats.jit import compiled


@dataclass(frozen=True)
class VllmUniforms:
    """A seed is Philox's whole state, so seeds are [n, 2]."""

    key: int = field(repr=False)
    width: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "VllmUniforms", self.key, self.width

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        # Contexts are absorbed four tokens at a time, and the last four are padded.
        columns = np.empty((self.width + -self.width % 4, len(contexts)), np.int64)
        columns[-4:] = 0xFFFFFFFF - np.arange(4)[:, None]
        columns[: self.width] = contexts.T
        return _states(np.uint64(self.key), self.width, columns.view(np.uint64))

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        return _uniforms(np.uint64(self.key), np.ascontiguousarray(seeds), tokens)


class VllmPair(Pair):
    """Seeds are the two keys' states side by side, [n, 4]."""

    @property
    def identity(self) -> tuple[object, ...]:
        return "VllmPair", self.first, self.second

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        return np.hstack([half.seeds(contexts, tokens) for half in (self.first, self.second)])

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        first = self.first.values(seeds[:, :2], tokens)
        return np.column_stack([first, self.second.values(seeds[:, 2:], tokens)])


@compiled
def _states(key: Word, width: int, columns: Words) -> Words:
    states = np.empty((columns.shape[1], 2), np.uint64)
    for i in range(len(states)):
        a, b, c, d = np.uint64(0x574D4358), np.uint64(width), ZERO, ZERO
        for offset in range(0, len(columns), 4):
            a, b = a ^ columns[offset, i], b ^ columns[offset + 1, i]
            c, d = c ^ columns[offset + 2, i], d ^ columns[offset + 3, i]
            a, b, c, d = philox(a, b, c, d, key ^ np.uint64(offset), key >> HALF)
        states[i, 0], states[i, 1] = a << HALF | b, c << HALF | d
    return states


@compiled
def _uniforms(key: Word, states: Words, tokens: Ints) -> Floats:
    uniforms = np.empty(len(tokens))
    high_key = key >> HALF ^ np.uint64(0x574D544B)
    for i in range(len(tokens)):
        token, first, second = np.uint64(tokens[i]), states[i, 0], states[i, 1]
        counter = token >> np.uint64(2), first >> HALF, first & LOW, second >> HALF
        word = word_of(philox(*counter, key ^ second, high_key), token)
        uniforms[i] = np.float32((np.int64(word >> np.uint64(8)) + 1) / (2**24 + 1))
    return uniforms


class PhiloxGumbel(EngineConfig):
    """The fields that vLLM and TensorRT-LLM share."""

    scheme_field = "algorithm"
    key_fields = ("key",)

    key: Unsigned
    algorithm: str
    context_width: Width = 4
    alpha: Probability = 0.1
    prf: Literal["philox"] = "philox"
    deduplicate_contexts: Literal["none", "single_turn", "all"] = "single_turn"
    deduplicate_contexts_max_history: Count | None = 8192
    allow_target_only_watermarking: bool = False

    def _format(self, prf: Prf, rule: SamplingRule) -> Format:
        return Format(prf, rule, deduplicate_contexts=True, drafts=True)


class Vllm(PhiloxGumbel):
    algorithm: Literal["gumbel", "dual_key_gumbel"] = "gumbel"
    enforce: bool = False

    def build(self, deployment: Deployment) -> Format:
        if self.algorithm == "gumbel":
            return self._format(VllmUniforms(self.key, self.context_width), Gumbel())
        both = VllmPair(self._derived(b"key_a"), self._derived(b"key_b"))
        return self._format(both, EitherKey(Gumbel(), self.alpha))

    def _derived(self, label: bytes) -> VllmUniforms:
        digest = hashlib.sha256(label + self.key.to_bytes(8, "big")).digest()
        return VllmUniforms(int.from_bytes(digest[:8], "big"), self.context_width)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        values = text.values(0, "context")
        if self.algorithm == "gumbel":
            score, p_value = float(nats(values)), gamma_tail(len(values), nats(values))
        else:
            score, p_value = mixed_gamma_test(values, self.alpha)
        return {"score": score, "p_value": p_value, "num_scored_tokens": len(values)}


def fresh() -> dict[str, dict[str, Any]]:
    """Two keys come first: under one, a whole class gets the same answer to the same prompt."""
    shared = {"key": secrets.randbits(64), "context_width": 4, "enforce": True}
    return {name: {"algorithm": name, **shared} for name in ("dual_key_gumbel", "gumbel")}
