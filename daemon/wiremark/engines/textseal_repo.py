"""TextSeal's repository after 0.0.5: two keys, a finer hash, and Meta's version of textGrain."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from wiremark.engines.base.config import EngineConfig, Probability, Signed, Whole
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format, Transformed, TwoKeys
from wiremark.engines.base.native import ScoredText, gamma_tail, mixed_gamma_test, nats
from wiremark.engines.base.seeded import wrapped
from wiremark.engines.textseal import STEPS, TOKEN_FACTOR, CoarseUniforms, TextSeal
from wiremark.marks.keyed import GOLDEN, mix
from wiremark.marks.rules import EitherKey, Gumbel
from wiremark.marks.window import Prf
from wiremark.stats.arrays import Floats, Ints, Words
from wiremark.stats.jit import compiled

_FINE_FACTORS = np.array([1000003, 998244353, 1000000007]) * 0x9E3779B9
_HALF_STEP = 0.5 / STEPS


@dataclass(frozen=True)
class FineUniforms:
    """Only the oldest three tokens of a context count."""

    key: int = field(repr=False)
    width: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "FineUniforms", self.key, self.width

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        sums: Ints = contexts[:, :3] @ _FINE_FACTORS + wrapped(40503 * self.key)
        return sums.view(np.uint64)

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        return _fine_uniforms(seeds, tokens)


@compiled
def _fine_uniforms(seeds: Words, tokens: Ints) -> Floats:
    uniforms = np.empty(len(tokens))
    for i in range(len(tokens)):
        word = mix(mix(seeds[i] + np.uint64(2654435761 * tokens[i]) - GOLDEN) - GOLDEN)
        uniforms[i] = (np.int64(word >> np.uint64(11)) + 0.5) * 2.0**-53
    return uniforms


@dataclass(frozen=True)
class GrainUniforms:
    """The tokens of one block share a value, so a seed stands for the context and the block."""

    key: int = field(repr=False)
    width: int
    blocks: int
    columns: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "GrainUniforms", self.key, self.width, self.blocks, self.columns

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        block = self._bucket(0x1F3D5B79, self.blocks, contexts, tokens)
        column = self._bucket(0x3B5D7F91, self.columns, contexts, np.zeros_like(tokens))
        cells = (block * self.columns + column) * TOKEN_FACTOR
        return self._part(0x2C4E6A8F).seeds(contexts, tokens) + cells.view(np.uint64)

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        uniforms: Floats = self._part(0x2C4E6A8F).values(seeds, np.zeros_like(tokens))
        return uniforms + _HALF_STEP

    def _part(self, offset: int) -> CoarseUniforms:
        return CoarseUniforms(self.key + offset, self.width)

    def _bucket(self, offset: int, count: int, contexts: Ints, tokens: Ints) -> Ints:
        part = self._part(offset)
        uniforms = part.values(part.seeds(contexts, tokens), tokens).astype(np.float32)
        return np.minimum((uniforms * np.float32(count)).astype(np.int64), count - 1)


def _fused(pairs: Floats) -> Floats:
    """One uniform from two, through the sum of their normal quantiles."""
    from scipy.special import ndtr, ndtri

    fused: Floats = ndtr(ndtri(np.clip(pairs, 1e-12, 1 - 1e-12)).sum(axis=1) / math.sqrt(2))
    return fused


class Repository(TextSeal):
    """The repository's fields, with the watermark types that 0.0.5 also has."""

    skipped = 0
    layer_stride = 659101

    secret_key_b: Signed = -1
    prf: Literal["textseal", "hires"] = "textseal"
    mixing_alpha: Probability = 0.5
    gumbel_val: Probability | None = None  # an earlier name for mixing_alpha
    rho: Probability = 0.9
    repeated_windows: Literal["reuse", "skip", "per_key"] = "reuse"
    key_routing: Literal[False] = False
    synthid_hash: Literal["textseal"] = "textseal"
    textgrain_blocks: Annotated[Whole, Field(ge=1, le=2**20)] = 256
    textgrain_columns: Annotated[Whole, Field(ge=1, le=2**20)] = 256
    textgrain_beta: float = 0.5
    textgrain_solver: str = "torch"
    textgrain_key_b_offset: Signed = 4200

    @model_validator(mode="after")
    def _wide_enough(self) -> Self:
        if self.prf == "hires" and self.ngram < 3:
            raise ValueError("ngram must be 3 or more with the prf hires")
        return self

    def uniforms(self, key: int) -> Prf:
        return (FineUniforms if self.prf == "hires" else CoarseUniforms)(key, self.ngram)


class Newer(Repository):
    watermark_type: Literal["textseal", "textseal2", "automark", "textgrain"]  # type: ignore[assignment]

    @property
    def _second_key_rate(self) -> float:
        return 1 - (self.mixing_alpha if self.gumbel_val is None else self.gumbel_val)

    def build(self, deployment: Deployment) -> Format:
        key = self.secret_key
        keys = key, key + 12345 if self.secret_key_b < 0 else self.secret_key_b
        match self.watermark_type:
            case "textseal":
                # Its generator ignores `prf`.
                both = TwoKeys(*(CoarseUniforms(key, self.ngram) for key in keys))
                return self._format(both, EitherKey(Gumbel(), self._second_key_rate))
            case "textseal2":
                both = TwoKeys(*map(self.uniforms, keys))
                return self._format(both, Transformed(Gumbel(), _fused))
            case "automark":
                return self._format(self.uniforms(key), Gumbel())
            case "textgrain":
                return self._format(
                    GrainUniforms(key, self.ngram, self.textgrain_blocks, self.textgrain_columns),
                    # Rounded down again, so that the coarse values never pass for rarer ones.
                    Transformed(Gumbel(), lambda uniforms: uniforms - _HALF_STEP),
                    deduplicate_contexts=True,
                    self_hashed=True,
                    inputs=None,  # its seeds are already the sums that are hashed
                )

    def native_score(self, text: ScoredText) -> dict[str, float]:
        values = self.scored(text)
        if self.watermark_type == "textseal":
            score, p_value = mixed_gamma_test(values, self._second_key_rate)
        else:
            uniforms = _fused(values) if self.watermark_type == "textseal2" else values
            score = float(nats(np.minimum(uniforms, 1 - 2.0**-53)))
            p_value = gamma_tail(len(values), score)
        return {"score": score, "n_tokens": len(values), "p_value": p_value}


def kind(fields: Mapping[str, Any]) -> type[EngineConfig]:
    newer = fields.get("watermark_type") in ("textseal", "textseal2", "automark", "textgrain")
    return Newer if newer else Repository
