"""transformers: green lists by left hash or self-hash, and SynthID's table form."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from wiremark.engines.base.config import Bias, EngineConfig, Gamma, Seed, Width
from wiremark.engines.base.deployment import Deployment, Generator
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ScoredText, z_of, z_test
from wiremark.engines.base.published import MILLIONTH_PRIME
from wiremark.engines.base.seeded import TABLE_SIZE, Summed, green_format, hash_table, wrapped
from wiremark.engines.base.synthid import TableSynthId, fresh_keys
from wiremark.stats.arrays import Ints


@dataclass(frozen=True)
class SelfHash:
    key: int = field(repr=False)
    width: int
    table: Generator
    vocab_size: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "SelfHash", self.key, self.width, self.table, self.vocab_size

    def __call__(self, contexts: Ints, tokens: Ints) -> Ints:
        table = hash_table(self.table, self.key, self.vocab_size)
        hashes = table.take(np.column_stack([contexts, tokens]), mode="wrap").astype(np.int64) + 1
        least: Ints = (wrapped(self.key) * hashes * hashes[:, -1:]).min(axis=1)
        return least


class Watermarking(EngineConfig):
    scheme_field = "seeding_scheme"
    key_fields = ("hashing_key",)
    sizing = "model"
    uses_device = True

    greenlist_ratio: Gamma = 0.25
    bias: Bias = 2.0
    hashing_key: Seed = MILLIONTH_PRIME
    seeding_scheme: Literal["lefthash", "selfhash"] = "lefthash"
    context_width: Width = 1

    def build(self, deployment: Deployment) -> Format:
        colours = deployment.generator(), self.greenlist_ratio, self.bias
        if self.seeding_scheme == "lefthash":
            # Only the last token seeds a left hash, whatever the width.
            return green_format(Summed(self.hashing_key), *colours, drafts=True)
        width = self.context_width - 1
        seeding = SelfHash(
            self.hashing_key, width, deployment.generator(TABLE_SIZE), deployment.size
        )
        effective_width = min(width, 1)
        return green_format(
            seeding, *colours, drafts=True, self_hashed=True, effective_width=effective_width
        )

    def native_score(self, text: ScoredText) -> dict[str, float]:
        """Its detector's result with `ignore_repeated_ngrams`, and also its z-score without."""
        width = self.context_width - (self.seeding_scheme == "selfhash")
        return {
            **z_test(text.values(width, "ngram", width=width), self.greenlist_ratio),
            "z_score_with_repeats": z_of(text.values(width), self.greenlist_ratio),
        }


class SynthId(TableSynthId):
    debug_mode: bool = False


def kind(fields: Mapping[str, Any]) -> type[EngineConfig]:
    return SynthId if {"keys", "ngram_len"} & set(fields) else Watermarking


def fresh() -> dict[str, dict[str, Any]]:
    green = {"hashing_key": secrets.randbits(63) | 1, "greenlist_ratio": 0.25, "bias": 3.0}
    return {
        "synthid": {
            "keys": fresh_keys(),
            "ngram_len": 5,
            "sampling_table_seed": secrets.randbits(63),
        },
        "lefthash": {**green, "seeding_scheme": "lefthash", "context_width": 1},
        "selfhash": {**green, "seeding_scheme": "selfhash", "context_width": 4},
    }
