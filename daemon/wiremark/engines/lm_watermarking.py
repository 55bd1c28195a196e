"""Kirchenbauer's lm-watermarking: the first processor, and the extended one with its hashes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import field_validator

from wiremark.engines.base.config import Bias, EngineConfig, Gamma, Seed
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ScoredText, z_test
from wiremark.engines.base.published import MILLIONTH_PRIME, PUBLISHED
from wiremark.engines.base.seeded import (
    TABLE_SIZE,
    Summed,
    green_format,
    hash_table,
    unbounded,
    wrapped,
)
from wiremark.engines.torch_rng.twister import Cpu
from wiremark.stats.arrays import Ints


def _hash(numbers: Ints) -> Ints:
    return hash_table(Cpu(TABLE_SIZE), 2971215073, TABLE_SIZE)[numbers % TABLE_SIZE] + np.int64(1)


def _noncommutative(key: np.int64, window: Ints) -> Ints:
    state = np.full(len(window), key)
    for column in window.T:
        state = state * _hash(state * column) % 2**32
    return state


def _least_pair(key: np.int64, window: Ints) -> Ints:
    product: Ints = np.sort(_hash(key * window), axis=1)[:, :2].prod(axis=1)
    return product


# name: (the seed of each window [n, w], the most tokens of a window that decide its seed)
_PRFS: dict[str, tuple[Callable[[np.int64, Ints], NDArray[Any]], Callable[[int], int]]] = {
    "additive_prf": (lambda key, window: int(key) * unbounded(window.sum(axis=1)), lambda w: w),
    "multiplicative_prf": (
        lambda key, window: int(key) * unbounded(window.prod(axis=1)),
        lambda w: w,
    ),
    "minfunc_prf": (lambda key, window: int(key) * unbounded(window.min(axis=1)), lambda w: 1),
    "skipgram_prf": (lambda key, window: _hash(key * window[:, 0]), lambda w: 1),
    "anchored_skipgram_prf": (
        lambda key, window: _hash(key * window[:, [0, -1]]).prod(axis=1),
        lambda w: min(w, 2),
    ),
    "simple_skip_prf": (
        lambda key, window: _hash(key * window[:, ::2]).prod(axis=1),
        lambda w: (w + 1) // 2,
    ),
    "minhash_prf": (lambda key, window: _hash(key * window).min(axis=1), lambda w: 1),
    "anchored_minhash_prf": (
        lambda key, window: (key * _hash(window) * _hash(window[:, -1:])).min(axis=1),
        lambda w: 1,
    ),
    "minskipgram_prf": (_least_pair, lambda w: 2),
    "position_prf": (
        lambda key, window: key * (window @ np.arange(1, window.shape[1] + 1)),
        lambda w: w,
    ),
    "noncomm_prf": (_noncommutative, lambda w: w),
}

_ALIASES = {
    "simple_1": "ff-additive_prf-1-False",
    "lefthash": "ff-additive_prf-1-False",
    "selfhash": "ff-anchored_minhash_prf-4-True",
    "algorithm-3": "ff-anchored_minhash_prf-4-True",
    "minhash": "ff-minhash_prf-4-False",
    "skipgram": "ff-skipgram_prf-5-False",
}
_FREE_FORM = re.compile(f"ff-({'|'.join(_PRFS)})-([1-9][0-9]?)-(True|False)(?:-([0-9]{{1,19}}))?")


@dataclass(frozen=True)
class NamedSeeding:
    name: str
    key: int = field(repr=False)
    width: int
    self_hashed: bool

    @property
    def identity(self) -> tuple[object, ...]:
        return "Prf", self.name, self.key, self.width, self.self_hashed

    @classmethod
    def named(cls, scheme: str) -> "NamedSeeding":
        parts = _FREE_FORM.fullmatch(_ALIASES.get(scheme, scheme))
        if (
            not parts
            or int(parts[4] or 0) >= 2**63
            or parts.group(1, 2) == ("minskipgram_prf", "1")
        ):
            raise ValueError(f"use one of {', '.join(_ALIASES)}, or ff-PRF-WIDTH-True|False[-KEY]")
        self_hashed = parts[3] == "True"
        key = int(parts[4] or MILLIONTH_PRIME)
        return cls(parts[1], key, int(parts[2]) - self_hashed, self_hashed)

    @property
    def effective_width(self) -> int:
        deciding = _PRFS[self.name][1](self.width + self.self_hashed)
        # The token itself may be one of those that decide.
        return min(max(deciding - self.self_hashed, 1), self.width)

    def __call__(self, contexts: Ints, tokens: Ints) -> NDArray[Any]:
        window = np.column_stack([contexts, tokens]) if self.self_hashed else contexts
        return _PRFS[self.name][0](wrapped(self.key), window)


class Extended(EngineConfig):
    scheme_name = "extended"
    sizing = "tokenizer"
    uses_device = True

    gamma: Gamma = 0.25
    delta: Bias = 2.0
    seeding_scheme: str = "selfhash"
    select_green_tokens: bool = True
    z_threshold: float = 4.0
    ignore_repeated_ngrams: bool = True

    @field_validator("seeding_scheme")
    @classmethod
    def _known(cls, scheme: str) -> str:
        NamedSeeding.named(scheme)
        return scheme

    @property
    def prf(self) -> NamedSeeding:
        return NamedSeeding.named(self.seeding_scheme)

    @property
    def published(self) -> bool:
        return self.prf.key in PUBLISHED

    def build(self, deployment: Deployment) -> Format:
        prf = self.prf
        # Other engines' left hash is `Summed`, and the same mark must have the same fingerprint.
        summed = prf.name == "additive_prf" and not prf.self_hashed
        return green_format(
            Summed(prf.key, prf.width) if summed else prf,
            deployment.generator(),
            self.gamma,
            self.delta,
            last=not self.select_green_tokens,
            self_hashed=prf.self_hashed,
            effective_width=prf.effective_width,
            drafts=True,
        )

    def native_score(self, text: ScoredText) -> dict[str, float]:
        greens = text.values(once="ngram" if self.ignore_repeated_ngrams else None)
        return z_test(greens, self.gamma)


class Simple(Extended):
    scheme_name = "simple_1"

    gamma: Gamma = 0.5
    seeding_scheme: Literal["simple_1"] = "simple_1"
    hash_key: Seed = MILLIONTH_PRIME

    @property
    def prf(self) -> NamedSeeding:
        return NamedSeeding("additive_prf", self.hash_key, width=1, self_hashed=False)


def kind(fields: Mapping[str, Any]) -> type[EngineConfig]:
    simple = "hash_key" in fields or fields.get("seeding_scheme") == "simple_1"
    return Simple if simple else Extended
