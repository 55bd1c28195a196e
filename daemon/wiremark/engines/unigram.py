"""Zhao's Unigram-Watermark: one green list, shuffled by numpy. MarkLLM has the same format."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wiremark.engines.base.config import Bias, EngineConfig, Gamma, Signed
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ScoredText, z_of
from wiremark.engines.base.seeded import green_rule
from wiremark.stats.arrays import Bools, Ints, Words


@dataclass(frozen=True)
class FixedGreens:
    key: int = field(repr=False)
    size: int
    count: int
    width: int = 0

    @property
    def identity(self) -> tuple[object, ...]:
        return "FixedGreens", self.key, self.size, self.count, self.width

    @cached_property
    def _colours(self) -> Bools:
        digest = hashlib.sha256(self.key.to_bytes(8, "little", signed=True)).digest()
        colours = np.arange(self.size) < self.count
        np.random.default_rng(int.from_bytes(digest[:4], "little")).shuffle(colours)
        return colours

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        return np.zeros(len(contexts), np.uint64)

    def values(self, seeds: Words, tokens: Ints) -> Bools:
        return self._colours.take(tokens, mode="wrap")


def unigram_format(key: int, size: int, gamma: float, delta: float) -> Format:
    prf = FixedGreens(key, size, int(gamma * size))
    return Format(prf, green_rule(prf.count, size, delta), drafts=True)


class Unigram(EngineConfig):
    scheme_name = "unigram"
    key_fields = ("wm_key",)
    sizing = "model"

    fraction: Gamma = 0.5
    strength: Bias = 2.0
    wm_key: Signed = 0

    def build(self, deployment: Deployment) -> Format:
        return unigram_format(self.wm_key, deployment.size, self.fraction, self.strength)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        return {
            "z_score": z_of(text.values(), self.fraction),
            "z_score_unique": z_of(text.values(once="ngram"), self.fraction),
        }
