"""MarkLLM: one configuration file for each algorithm."""

import hashlib
import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

import numpy as np

from wiremark.engines.base.config import (
    Bias,
    Count,
    EngineConfig,
    Gamma,
    Probability,
    Seed,
    Signed,
    Sizing,
    Width,
)
from wiremark.engines.base.deployment import Deployment, Generator
from wiremark.engines.base.format import Format, Transformed
from wiremark.engines.base.native import PADDING, ScoredText, gamma_tail, nats, z_of
from wiremark.engines.base.published import MILLIONTH_PRIME
from wiremark.engines.base.seeded import (
    Seeded,
    Seeding,
    Summed,
    Unbounded,
    Uniforms,
    green_format,
    hash_table,
    unbounded,
)
from wiremark.engines.base.synthid import TableSynthId
from wiremark.engines.three_bricks import Rolling, RollingConfig
from wiremark.engines.unigram import unigram_format
from wiremark.errors import InputError
from wiremark.marks.rules import GreenList, Gumbel
from wiremark.stats.arrays import Floats, Ints, Words

Folding = Literal["time", "additive", "skip", "min"]


def _product(contexts: Ints, modulus: int) -> Ints:
    product = np.ones(len(contexts), np.int64)
    for column in contexts.T:
        product = product * column % modulus
    return product


@dataclass(frozen=True)
class Multiplied:
    """The key times the product of the context, modulo the vocabulary size."""

    key: int = field(repr=False)
    width: int
    vocab_size: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "Multiplied", self.key, self.width, self.vocab_size

    def __call__(self, contexts: Ints, tokens: Ints) -> Unbounded:
        return self.key * unbounded(_product(contexts, self.vocab_size))


@dataclass(frozen=True)
class Folded:
    """The context folded into one entry of a keyed permutation."""

    key: int = field(repr=False)
    width: int
    folding: Folding
    self_hashed: bool
    generator: Generator

    @property
    def identity(self) -> tuple[object, ...]:
        return "Folded", self.key, self.width, self.folding, self.self_hashed, self.generator

    def __call__(self, contexts: Ints, tokens: Ints) -> Ints:
        size = self.generator.size
        table = hash_table(self.generator, self.key, size)
        match self.folding:
            case "time":
                folded = table[_product(contexts, size)]
            case "additive":
                folded = table[contexts.sum(axis=1) % size]
            case "skip":
                folded = table[contexts[:, 0] % size]
            case "min":
                folded = table[contexts % size].min(axis=1)
        factor = table[tokens % size] if self.self_hashed else self.key % size
        seeds: Ints = folded.astype(np.int64) * factor % size
        return seeds


@dataclass(frozen=True)
class Digested:
    """DiPmark's seeding: SHA-256 of the context and of 1,024 bits drawn from the key."""

    key: int = field(repr=False)
    width: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "Digested", self.key, self.width

    def __call__(self, contexts: Ints, tokens: Ints) -> Ints:
        secret = random.Random(self.key).getrandbits(1024).to_bytes(128, "big")
        rows = (row[row != PADDING].tobytes() + secret for row in contexts.astype("<i8"))
        seeds = (int.from_bytes(hashlib.sha256(row).digest(), "big") % (2**32 - 1) for row in rows)
        return np.fromiter(seeds, np.int64)


@dataclass(frozen=True)
class Quantiles(Seeded):
    @property
    def identity(self) -> tuple[object, ...]:
        return "Quantiles", self.seeding, self.generator

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        quantiles = (self.generator.ranks(seeds, tokens) + 1) / self.generator.size
        return quantiles.astype(np.float32).astype(np.float64)


class Algorithm(EngineConfig):
    scheme_field = "algorithm_name"
    sizing: ClassVar[Sizing] = "tokenizer"
    uses_device = True

    algorithm_name: str


class Hashed(Algorithm):
    key_fields = ("hash_key",)

    hash_key: Signed = MILLIONTH_PRIME


class Green(Hashed):
    gamma: Gamma = 0.5
    delta: Bias = 2.0
    z_threshold: float = 4.0

    def native_score(self, text: ScoredText) -> dict[str, float]:
        return {"score": z_of(text.values(), self.gamma)}


class Unigram(Green):
    uses_device = False

    def build(self, deployment: Deployment) -> Format:
        return unigram_format(self.hash_key, deployment.size, self.gamma, self.delta)


class EarlyKgw(Green):
    """KGW as it was before `f_scheme` came in, in July 2024."""

    prefix_length: Width = 1

    def build(self, deployment: Deployment) -> Format:
        seeding: Seeding = Summed(self.hash_key)
        if self.prefix_length > 1:
            seeding = Multiplied(self.hash_key, self.prefix_length, deployment.size)
        return green_format(seeding, deployment.generator(), self.gamma, self.delta)


class Sweet(EarlyKgw):
    entropy_threshold: float = 0.9

    def build(self, deployment: Deployment) -> Format:
        return replace(super().build(deployment), gate=self.entropy_threshold)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        """Its own score counts only where the writing model's entropy was high."""
        return {"score_of_all_tokens": super().native_score(text)["score"]}


class Kgw(Green):
    prefix_length: Width = 1
    f_scheme: Folding = "time"
    window_scheme: Literal["left", "self"] = "left"

    def build(self, deployment: Deployment) -> Format:
        generator, self_hashed = deployment.generator(), self.window_scheme == "self"
        return green_format(
            Folded(self.hash_key, self.prefix_length, self.f_scheme, self_hashed, generator),
            generator,
            self.gamma,
            self.delta,
            self_hashed=self_hashed,
            effective_width=1 if self.f_scheme in ("skip", "min") else self.prefix_length,
        )


class Exp(Hashed):
    uses_device = False

    prefix_length: Width = 4
    threshold: float = 1e-4
    sequence_length: Count = 200
    top_k: int = 0

    def build(self, deployment: Deployment) -> Format:
        seeding = Multiplied(self.hash_key, self.prefix_length, deployment.size)
        return Format(Uniforms(seeding, deployment.generator()), Gumbel())

    def native_score(self, text: ScoredText) -> dict[str, float]:
        values = text.values()
        return {"score": gamma_tail(len(values), nats(values))}


class Dip(Algorithm):
    key_fields = ("key",)

    key: Seed = 42
    gamma: Gamma = 0.5
    alpha: Probability = 0.45
    prefix_length: Width = 5
    z_threshold: float = 1.513
    ignore_history_generation: bool = False
    ignore_history_detection: bool = False

    def build(self, deployment: Deployment) -> Format:
        prf = Quantiles(Digested(self.key, self.prefix_length), deployment.generator())
        # Whatever gamma is, the sampler moves probability to the permutation's second half.
        rule = Transformed(
            GreenList(0.5, 2.0), lambda quantiles: quantiles > 0.5 + 1 / deployment.size
        )
        return Format(prf, rule, deduplicate_contexts=not self.ignore_history_generation)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        quantiles = text.values(1, None if self.ignore_history_detection else "context")
        greens, length = np.sum(quantiles >= np.float32(self.gamma)), len(quantiles) + 1
        return {"score": (greens - (1 - self.gamma) * length) / math.sqrt(length)}


class PermuteFlip(Algorithm, RollingConfig):
    key_fields = ("seed", "salt_key")

    ngram: Width = 8
    salt_key: Seed = 35317
    max_seq_len: Count = 1024

    def build(self, deployment: Deployment) -> Format:
        seeding = Rolling(self.seed, self.salt_key, self.ngram)
        # Small values are the evidence. They come in steps of 2**-24, from 0.
        rule = Transformed(Gumbel(), lambda uniforms: np.maximum(1 - 2.0**-24 - uniforms, 0))
        return Format(Uniforms(seeding, deployment.generator(), self.payload), rule)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        uniforms = text.values(self.ngram + 1)
        return {"score": -np.log(np.where(uniforms == 0, 1e-4, uniforms)).sum()}


class SynthId(Algorithm, TableSynthId):
    sizing = None

    watermark_mode: Literal["non-distortionary", "distortionary"] = "non-distortionary"
    num_leaves: Count = 2
    detector_type: Literal["mean", "weighted_mean", "bayesian"] = "mean"
    threshold: float = 0.52

    def native_score(self, text: ScoredText) -> dict[str, float]:
        name = "weighted_mean_score" if self.detector_type == "weighted_mean" else "mean_score"
        return {"score": super().native_score(text)[name]}


def kind(fields: Mapping[str, Any]) -> type[EngineConfig]:
    algorithms: dict[str, type[EngineConfig]] = {
        "KGW": Kgw if "f_scheme" in fields else EarlyKgw,
        "SWEET": Sweet,
        "Unigram": Unigram,
        "EXP": Exp,
        "DIP": Dip,
        "PF": PermuteFlip,
        "SynthID": SynthId,
    }
    name = fields.get("algorithm_name")
    if not isinstance(name, str) or name not in algorithms:
        raise InputError(f"algorithm_name must be one of those supported: {', '.join(algorithms)}.")
    return algorithms[name]
