"""Meta's TextSeal 0.0.5: several samplers on one hash that has 8191 values."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from wiremark.engines.base.config import Bias, Count, EngineConfig, Gamma, Signed, Whole, Width
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ONCE_BY_METHOD, ScoredText, binomial_tail, gamma_tail, nats
from wiremark.engines.base.seeded import green_rule, wrapped
from wiremark.marks.rules import Gumbel, SamplingRule, Tournament
from wiremark.marks.window import Prf
from wiremark.stats.arrays import Floats, Ints, Words

STEPS = 8191
TOKEN_FACTOR = 100000007
_CONTEXT_FACTORS = 10_000_000 + np.array([19, 247, 439, 643, 747, 867, 993, 1213, 1357, 1501])
_UNIFORMS: Floats = (np.arange(STEPS) / STEPS).astype(np.float32).astype(np.float64)


def coarse_inputs(seeds: Words, tokens: Ints) -> Words:
    """The sum that is hashed. Two keys' seeds differ by a constant, so the first key's will do."""
    first = seeds if seeds.ndim == 1 else seeds[:, 0]
    return first + (TOKEN_FACTOR * tokens).astype(np.uint64)


@dataclass(frozen=True)
class CoarseUniforms:
    key: int = field(repr=False)
    width: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "CoarseUniforms", self.key, self.width

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        sums: Ints = contexts @ _CONTEXT_FACTORS[: self.width] + wrapped(500001713 * self.key)
        return sums.view(np.uint64)

    def values(self, seeds: Words, tokens: Ints) -> NDArray[Any]:
        mixed: Ints = coarse_inputs(seeds, tokens).view(np.int64) * (15485863 * 40499)
        return _UNIFORMS.take((mixed ^ mixed >> 13) % STEPS)


@dataclass(frozen=True)
class CoarseGreens(CoarseUniforms):
    """A token is green where its uniform is under `gamma`."""

    gamma: float

    @property
    def identity(self) -> tuple[object, ...]:
        return "Below", CoarseUniforms(self.key, self.width), self.gamma

    def values(self, seeds: Words, tokens: Ints) -> NDArray[Any]:
        return super().values(seeds, tokens) < self.gamma


@dataclass(frozen=True)
class StridedLayers(CoarseGreens):
    """Layer l is the colour of the id that lies `l * stride` further on."""

    depth: int
    stride: int

    @property
    def identity(self) -> tuple[object, ...]:
        colours = CoarseGreens(self.key, self.width, self.gamma)
        return "StridedLayers", colours, self.depth, self.stride

    def values(self, seeds: Words, tokens: Ints) -> Words:
        words = np.zeros(len(tokens), np.uint64)
        for layer in range(self.depth):
            green = super().values(seeds, tokens + layer * self.stride)
            words |= green.astype(np.uint64) << np.uint64(layer)
        return words


class TextSeal(EngineConfig):
    scheme_field = "watermark_type"
    key_fields = ("secret_key",)
    # How many positions with a whole context its detector passes over.
    skipped: ClassVar[int] = 1
    layer_stride: ClassVar[int] = 1

    watermark_type: Literal[
        "gumbelmax", "greenlist", "dipmark", "morphmark", "synthid", "watermax"
    ] = "gumbelmax"
    base_watermark: Literal["gumbelmax", "greenlist", "synthid"] = "greenlist"
    secret_key: Signed = 42
    ngram: Annotated[Whole, Field(ge=1, le=10)] = 1
    gamma: Gamma = 0.5
    delta: Bias = 2.0
    depth: Width = 30
    scoring_method: Literal["none", "v1", "v2"] = "v2"
    # These leave the values as they are.
    method: Literal["uniform", "binary"] = "uniform"
    alpha: float = 0.2
    after_topp: bool = True
    k_morphmark: float = 1.3
    p_0: float = 0.15
    chunk_size: Count = 4
    num_drafts: Count = 4
    attenuation: str = "interpolate"
    attenuation_weight: float = 0.0
    backprop_on_nonzero: bool = False

    @property
    def read_as(self) -> str:
        """The type of the values. WaterMax only picks among drafts, by those of its base type."""
        return self.base_watermark if self.watermark_type == "watermax" else self.watermark_type

    def uniforms(self, key: int) -> Prf:
        return CoarseUniforms(key, self.ngram)

    def _format(self, prf: Prf, rule: SamplingRule, **options: Any) -> Format:
        """TextSeal's hash is weak, and the two keys of a pair may be related or even equal."""
        options.setdefault("inputs", coarse_inputs)
        return Format(prf, rule, measured=True, weak_hash=True, **options)

    def build(self, deployment: Deployment) -> Format:
        if self.read_as == "gumbelmax":
            return self._format(self.uniforms(self.secret_key), Gumbel())
        gamma = float(np.float32(self.gamma))
        rule = green_rule(int(np.sum(gamma > _UNIFORMS)), STEPS, self.delta)
        if self.read_as != "synthid":
            return self._format(CoarseGreens(self.secret_key, self.ngram, gamma), rule)
        return self._format(
            StridedLayers(self.secret_key, self.ngram, gamma, self.depth, self.layer_stride),
            Tournament(self.depth, rule.gamma),
            # Nearby ids after one context share bits, so then a context may count only once.
            deduplicate_contexts=self.layer_stride == 1,
        )

    def scored(self, text: ScoredText) -> NDArray[Any]:
        return text.values(self.ngram + self.skipped, ONCE_BY_METHOD[self.scoring_method])

    def native_score(self, text: ScoredText) -> dict[str, float]:
        values = self.scored(text)
        if self.read_as == "gumbelmax":
            total, p_value = float(nats(values)), gamma_tail(len(values), nats(values))
        else:
            total = ones = int(np.bitwise_count(values).sum())
            bits = len(values) * (self.depth if self.read_as == "synthid" else 1)
            p_value = sum(binomial_tail(least, bits, self.gamma) for least in (ones, ones + 1)) / 2
        return {"score_sum": total, "toks_scored": len(values), "p_value": p_value}
