"""Meta's three_bricks: Gumbel or a green list, seeded by a rolling hash on the CPU."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from wiremark.engines.base.config import Bias, EngineConfig, Gamma, Seed, Whole, Width
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ONCE_BY_METHOD, ScoredText, binomial_tail, gamma_tail, nats
from wiremark.engines.base.seeded import MODULUS, Unbounded, Uniforms, green_format, unbounded
from wiremark.marks.rules import Gumbel
from wiremark.stats.arrays import Ints


@dataclass(frozen=True)
class Rolling:
    start: int = field(repr=False)
    key: int = field(repr=False)
    width: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "Rolling", self.start, self.key, self.width

    def __call__(self, contexts: Ints, tokens: Ints) -> Unbounded:
        seeds = np.full(len(contexts), self.start, object)
        for column in contexts.T:
            seeds = (seeds * self.key + unbounded(column)) % MODULUS
        return seeds


class RollingConfig(EngineConfig):
    """The fields that MarkLLM's PF took over."""

    seed: Seed = 0
    # The other seedings hash with a table that the process draws at random, so no key fixes them.
    seeding: Literal["hash"] = "hash"
    payload: Annotated[Whole, Field(ge=0, lt=2**31)] = 0


class ThreeBricks(RollingConfig):
    scheme_field = "method"
    key_fields = ("seed", "hash_key")
    sizing = "model"

    method: Literal["openai", "maryland"]
    ngram: Width = 4
    hash_key: Seed = 35317
    gamma: Gamma = 0.25
    delta: Bias = 4.0
    scoring_method: Literal["none", "v1", "v2"] = "none"

    def build(self, deployment: Deployment) -> Format:
        seeding, generator = Rolling(self.seed, self.hash_key, self.ngram), deployment.generator()
        if self.method == "openai":
            return Format(Uniforms(seeding, generator, self.payload), Gumbel())
        return green_format(seeding, generator, self.gamma, self.delta, shift=self.payload)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        values = text.values(self.ngram + 1, ONCE_BY_METHOD[self.scoring_method])
        if self.method == "openai":
            total, p_value = float(nats(values)), gamma_tail(len(values), nats(values))
        else:
            total = values.sum()
            p_value = binomial_tail(int(total), len(values), self.gamma)
        return {"score_sum": total, "num_scored": len(values), "p_value": p_value}
