"""SGLang: Gumbel on MurmurHash3, with one key or two, and SynthID's hash form."""

import math
import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from wiremark.engines.base.config import Count, EngineConfig, Probability, Width
from wiremark.engines.base.deployment import Deployment
from wiremark.engines.base.format import Format
from wiremark.engines.base.native import ScoredText, gamma_tail, nats
from wiremark.engines.base.published import PUBLISHED
from wiremark.engines.base.synthid import HashSynthId, fresh_keys
from wiremark.marks.rules import Gumbel
from wiremark.stats.arrays import Floats, Ints, Words

# Always uint32, which numpy keeps under arithmetic with Python's integers.
Words32 = NDArray[Any]

_MOST_CONTEXTS = 4096  # that its detector scores


@dataclass(frozen=True)
class MurmurUniforms:
    """A seed is the hash's state before the token. With two keys, the context picks one."""

    keys: tuple[int, ...] = field(repr=False)
    width: int
    first_key_below: int = 2**32

    @property
    def identity(self) -> tuple[object, ...]:
        return "MurmurUniforms", self.keys, self.width, self.first_key_below

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        context = _finished(_absorbed(np.zeros(len(contexts), np.uint32), contexts.T), self.width)
        halves = np.array(self.keys, "<u8").view("<u4")[:, None]
        states = _absorbed(np.zeros(1, np.uint32), halves[:2])
        if len(self.keys) == 2:
            coins = _finished(_absorbed(states, [*halves[2:], context]), 5)
            other = _absorbed(np.zeros(1, np.uint32), halves[2:])
            states = np.where(coins < self.first_key_below, states, other)
        return _absorbed(states, [context]).astype(np.uint64)

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        return (_finished(_absorbed(seeds.astype(np.uint32), [tokens]), 4) + 0.5) * 2.0**-32


def _rotated(words: Words32, bits: int) -> Words32:
    return words << bits | words >> 32 - bits


def _absorbed(states: Words32, columns: Iterable[NDArray[Any]]) -> Words32:
    for column in columns:
        scrambled = _rotated(column.astype(np.uint32) * 0xCC9E2D51, 15) * 0x1B873593
        states = _rotated(states ^ scrambled, 13) * 5 + 0xE6546B64
    return states


def _finished(states: Words32, count: int) -> Words32:
    states = states ^ 4 * count
    states = (states ^ states >> 16) * 0x85EBCA6B
    states = (states ^ states >> 13) * 0xC2B2AE35
    finished: Words32 = states ^ states >> 16
    return finished


def _hexadecimal(key: object) -> object:
    if not isinstance(key, str) or not re.fullmatch("(0[xX])?[0-9a-fA-F]{1,16}", key):
        raise ValueError("write it as a string of 1 to 16 hexadecimal digits, in quotes")
    return key


Hexadecimal = Annotated[str, BeforeValidator(_hexadecimal)]


class Policy(EngineConfig):
    default_enabled: bool = False
    enforce_all: bool = False


class SglangGumbel(Policy):
    key: Hexadecimal
    key_b: Hexadecimal | None = None
    context_window: Width = 4
    mixing_probability: Probability = 0.5
    max_probability: Probability = 1.0

    @property
    def scheme(self) -> str:
        return "gumbel_dual_key" if self.key_b else "gumbel"

    @property
    def published(self) -> bool:
        return int(self.key, 16) in PUBLISHED

    def build(self, deployment: Deployment) -> Format:
        prf = MurmurUniforms((int(self.key, 16),), self.context_window)
        if self.key_b:
            keys = (*prf.keys, int(self.key_b, 16))
            prf = MurmurUniforms(keys, prf.width, int(self.mixing_probability * 2**32))
        return Format(prf, Gumbel(), deduplicate_contexts=True, drafts=True)

    def native_score(self, text: ScoredText) -> dict[str, float]:
        values = text.values(once="context")[:_MOST_CONTEXTS]
        count, score = len(values), float(nats(values))
        return {
            "num_contexts": count,
            "score": score,
            "z_score": (score - count) / math.sqrt(count or 1),
            "p_value": gamma_tail(count, score),
        }


class SglangSynthId(Policy, HashSynthId):
    num_candidates: Count = 1024


def kind(fields: Mapping[str, Any]) -> type[EngineConfig]:
    return SglangSynthId if "keys" in fields else SglangGumbel


def fresh() -> dict[str, dict[str, Any]]:
    gumbel = {"key": secrets.token_hex(8), "context_window": 4, "enforce_all": True}
    return {
        "gumbel": gumbel,
        "gumbel_dual_key": {**gumbel, "key_b": secrets.token_hex(8)},
        "synthid": {"keys": fresh_keys(), "ngram_len": 5, "enforce_all": True},
    }
