"""SynthID Text in its two incompatible forms, which several engines share."""

import hashlib
import secrets
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from wiremark.engines.base.config import Count, EngineConfig, Seed, Signed, Whole
from wiremark.engines.base.deployment import Deployment, Generator
from wiremark.engines.base.format import Format, Transformed
from wiremark.engines.base.native import ScoredText
from wiremark.engines.base.published import DEMO_KEYS
from wiremark.marks.rules import SamplingRule, Tournament
from wiremark.marks.window import Prf
from wiremark.stats.arrays import Bools, Ints, Words
from wiremark.stats.jit import compiled

_MULTIPLIER = 6364136223846793005
# In a smaller table, too many tokens share their bits for the null law to hold.
_SOUND_TABLE = 1024
# A larger table is quicker to measure than to enumerate.
_LISTED_TABLE = 2**18


@dataclass(frozen=True)
class HashLayers:
    keys: tuple[int, ...] = field(repr=False)
    width: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "HashLayers", self.keys, self.width

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        digest = hashlib.sha256(np.array(self.keys, "<i8").tobytes()).digest()
        return _absorbed(int.from_bytes(digest, "big") % (2**63 - 1), contexts)

    def values(self, seeds: Words, tokens: Ints) -> Words:
        return _hashed_bits(_step(seeds.view(np.int64), tokens), np.array(self.keys))


@dataclass(frozen=True)
class TableLayers:
    keys: tuple[int, ...] = field(repr=False)
    width: int
    generator: Generator
    table_seed: int = field(repr=False)

    @property
    def identity(self) -> tuple[object, ...]:
        return "TableLayers", self.keys, self.width, self.generator, self.table_seed

    @cached_property
    def table(self) -> Bools:
        return self.generator.bits(self.table_seed)

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        return _absorbed(1, contexts)

    def values(self, seeds: Words, tokens: Ints) -> Words:
        return _table_bits(_step(seeds.view(np.int64), tokens), np.array(self.keys), self.table)

    def places(self, seeds: Words, tokens: Ints) -> Words:
        """Where the table's size is a power of two, only these low bits of a state matter."""
        return (_step(seeds.view(np.int64), tokens) % len(self.table)).view(np.uint64)

    def all_values(self) -> Words:
        """The value at each of those places."""
        return _table_bits(np.arange(len(self.table)), np.array(self.keys), self.table)


def _step(states: Ints, values: Ints) -> Ints:
    return (states + values) * _MULTIPLIER + 1


def _absorbed(start: int, contexts: Ints) -> Words:
    states = np.full(len(contexts), start, np.int64)
    for column in contexts.T:
        states = _step(states, column)
    return states.view(np.uint64)


@compiled
def _hashed_bits(states: Ints, keys: Ints) -> Words:
    words = np.zeros(len(states), np.uint64)
    for layer, key in enumerate(keys):
        for i in range(len(states)):
            state = (states[i] + key) * _MULTIPLIER + 1
            for _ in range(12):
                state = ((state + 1) * _MULTIPLIER + 1) >> 5
            words[i] |= np.uint64((state >> 30 & 1) << layer)
    return words


@compiled
def _table_bits(states: Ints, keys: Ints, table: Bools) -> Words:
    words, size = np.zeros(len(states), np.uint64), len(table)
    for layer, key in enumerate(keys):
        for i in range(len(states)):
            state = (states[i] + key) * _MULTIPLIER + 1
            place = state % size if size & (size - 1) else state & (size - 1)
            words[i] |= np.uint64(table[np.uint64(place)]) << np.uint64(layer)
    return words


def layer_bits(words: Words, depth: int) -> NDArray[np.uint64]:
    """[n, depth], layer 0 first."""
    return words[:, None] >> np.arange(depth, dtype=np.uint64) & np.uint64(1)


def fresh_keys() -> list[int]:
    """Thirty layer keys, distinct in the low 16 bits too, which are all that a table sees."""
    lows = secrets.SystemRandom().sample(range(2**16), 30)
    return [secrets.randbits(15) << 16 | low for low in lows]


class HashSynthId(EngineConfig):
    scheme_name = "synthid"

    keys: Annotated[tuple[Signed, ...], Field(min_length=1, max_length=64)]
    ngram_len: Annotated[Whole, Field(ge=2, le=65)] = 5
    context_history_size: Count = 1024
    skip_first_ngram_calls: bool = False

    @property
    def published(self) -> bool:
        return super().published and set(self.keys) <= set(DEMO_KEYS)

    def build(self, deployment: Deployment) -> Format:
        return self._format(HashLayers(self.keys, self.ngram_len - 1), self.keys)

    def _format(self, prf: Prf, alike: tuple[int, ...]) -> Format:
        """Layers whose entries in `alike` are equal have the same bits, so only one may count."""
        layers = tuple(alike.index(key) for key in dict.fromkeys(alike))
        rule: SamplingRule = Tournament(len(layers))
        if len(layers) < len(alike):
            rule = Transformed(rule, partial(_only, layers))
        # The layers are correlated by the differences of their keys, so the law must be measured.
        return Format(prf, rule, deduplicate_contexts=True, drafts=True, measured=True)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        words = text.values(once="context", history=self.context_history_size)
        means = layer_bits(words, len(self.keys)).sum(axis=0) / max(len(words), 1)
        return {
            "mean_score": means.mean(),
            "weighted_mean_score": np.average(means, weights=np.linspace(10, 1, len(means))),
            "num_scored": len(words),
        }


def _only(layers: tuple[int, ...], words: Words) -> Words:
    """The bits of these layers alone, packed from bit 0."""
    bits = layer_bits(words, 64)[:, layers] << np.arange(len(layers), dtype=np.uint64)
    packed: Words = bits.sum(axis=1, dtype=np.uint64)
    return packed


class TableSynthId(HashSynthId):
    key_fields = ("sampling_table_seed",)
    uses_device = True

    sampling_table_seed: Seed = 0
    sampling_table_size: Annotated[Whole, Field(ge=64, le=2**24)] = 65536

    def build(self, deployment: Deployment) -> Format:
        size = self.sampling_table_size
        prf = TableLayers(
            self.keys, self.ngram_len - 1, deployment.generator(size), self.sampling_table_seed
        )
        exact = size >= _SOUND_TABLE
        if size & (size - 1):
            return replace(self._format(prf, self.keys), exact=exact)
        # A table whose size is a power of two sees only the low bits of keys and states.
        return replace(
            self._format(prf, tuple(key % size for key in self.keys)),
            exact=exact,
            inputs=prf.places,
            all_values=prf.all_values if size <= _LISTED_TABLE else None,
        )
