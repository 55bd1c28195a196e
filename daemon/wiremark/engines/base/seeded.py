"""PRFs that seed torch's generator at each position, and the seedings that engines share."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from wiremark.engines.base.deployment import Generator
from wiremark.engines.base.format import Format
from wiremark.marks.rules import GreenList
from wiremark.stats.arrays import Bools, Floats, Ints, Words

# Python's unbounded integers, in an array. Engines compute seeds in these, then reduce them.
Unbounded = NDArray[Any]

MODULUS = 2**64 - 1
TABLE_SIZE = 1_000_003
# At this bias red tokens already have no chance, so a greater one is capped to avoid overflow.
_HARD_BIAS = 30.0


class Seeding(Protocol):
    @property
    def width(self) -> int: ...

    def __call__(self, contexts: Ints, tokens: Ints) -> Unbounded:
        """What the engine hands to `manual_seed`, before it is reduced."""


@dataclass(frozen=True)
class Summed:
    """The key times the context's sum. With one token of context, this is the left hash."""

    key: int = field(repr=False)
    width: int = 1

    @property
    def identity(self) -> tuple[object, ...]:
        return "Summed", self.key, self.width

    def __call__(self, contexts: Ints, tokens: Ints) -> Unbounded:
        return self.key * unbounded(contexts.sum(axis=1))


@dataclass(frozen=True)
class Seeded:
    seeding: Seeding
    generator: Generator

    @property
    def width(self) -> int:
        return self.seeding.width

    def seeds(self, contexts: Ints, tokens: Ints) -> Words:
        seeds = unbounded(self.seeding(contexts, tokens)) % MODULUS
        return self.generator.received(seeds.astype(np.uint64))


@dataclass(frozen=True)
class Greens(Seeded):
    """Green is the first `count` tokens of a permutation, or the last. `shift` rotates the ids."""

    count: int
    last: bool = False
    shift: int = 0

    @property
    def identity(self) -> tuple[object, ...]:
        return "Greens", self.seeding, self.generator, self.count, self.last, self.shift

    def values(self, seeds: Words, tokens: Ints) -> Bools:
        leading = self.generator.size - self.count if self.last else self.count
        return self.generator.leading(seeds, tokens + self.shift, leading) ^ self.last


@dataclass(frozen=True)
class Uniforms(Seeded):
    shift: int = 0

    @property
    def identity(self) -> tuple[object, ...]:
        return "Uniforms", self.seeding, self.generator, self.shift

    def values(self, seeds: Words, tokens: Ints) -> Floats:
        return self.generator.uniforms(seeds, tokens + self.shift)


def green_rule(count: int, size: int, bias: float) -> GreenList:
    """Uses the list's true fraction, which the engine's rounding puts just under its gamma."""
    return GreenList(count / size, min(bias, _HARD_BIAS))


def green_format(
    seeding: Seeding,
    generator: Generator,
    gamma: float,
    delta: float,
    *,
    last: bool = False,
    shift: int = 0,
    **options: Any,
) -> Format:
    count = int(gamma * generator.size)
    prf = Greens(seeding, generator, count, last, shift)
    return Format(prf, green_rule(count, generator.size, delta), **options)


@lru_cache(maxsize=64)
def hash_table(generator: Generator, seed: int, count: int) -> NDArray[np.int32]:
    """The start of a permutation, which engines use as a hash function."""
    return generator.permutation(seed, count).astype(np.int32)


def unbounded(numbers: NDArray[Any]) -> Unbounded:
    return numbers.astype(object)


def wrapped(number: int) -> np.int64:
    """The number as a signed 64-bit tensor would hold it."""
    return np.int64((number + 2**63) % 2**64 - 2**63)
