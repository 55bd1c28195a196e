"""torch's CPU generator, which is MT19937, and the tensors that it fills."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wiremark.marks.keyed import Word
from wiremark.stats.arrays import Bools, Floats, Ints, Words
from wiremark.stats.jit import compiled

Words32 = NDArray[np.uint32]

# Numba widens all arithmetic to 64 bits. Narrowing each result lets a vector hold twice as many.
u32 = np.uint32

_STATE = 624
_AHEAD = 397
# No word depends on any of the 227 before it, so runs this long can be computed side by side.
_RUN = 224
# Above this divisor, a quotient computed in single precision is too small by less than one.
_FLOAT_DIVISOR = 8192
# With more tokens than this under one seed, shuffling is cheaper than following each of them.
_FOLLOWED = 24


@dataclass(frozen=True)
class Cpu:
    """Tensors of `size` elements, each drawn from a freshly seeded generator."""

    size: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "Cpu", self.size

    def received(self, seeds: Words) -> Words:
        """The part of each seed that the generator uses: the low 32 bits."""
        return seeds & np.uint64(0xFFFFFFFF)

    def permutation(self, seed: int, count: int) -> Ints:
        """`randperm(size)[:count]`."""
        return _permutation(np.uint64(seed % 2**32), self.size, count)

    def bits(self, seed: int) -> Bools:
        """`randint(2, size)`."""
        return (_outputs(np.uint64(seed % 2**32), self.size) & 1).astype(np.bool_)

    def uniforms(self, seeds: Words, tokens: Ints) -> Floats:
        """`rand(size)[token]` under each seed."""
        return _uniforms(seeds, tokens, np.argsort(seeds), self.size)

    def ranks(self, seeds: Words, tokens: Ints) -> Ints:
        """Where each token stands in its seed's permutation."""
        return _ranks(seeds, tokens, np.argsort(seeds), self.size, self.size)

    def leading(self, seeds: Words, tokens: Ints, count: int) -> Bools:
        """Whether each token is among the first `count` of its seed's permutation."""
        return _ranks(seeds, tokens, np.argsort(seeds), self.size, count) < count


@compiled
def _twist(seed: Word, stream: Words32, count: int) -> Words32:
    """The first `count` words before tempering, written in `stream` after the seeded state."""
    word = u32(seed)
    for i in range(_STATE):
        stream[i] = word
        word = u32(u32(u32(1812433253) * u32(word ^ u32(word >> u32(30)))) + u32(i + 1))
    for start in range(0, count, _RUN):
        old, ahead, new = stream[start:], stream[start + _AHEAD :], stream[start + _STATE :]
        for i in range(min(_RUN, count - start)):
            joined = u32(u32(old[i] & u32(0x80000000)) | u32(old[i + 1] & u32(0x7FFFFFFF)))
            odd = u32(0x9908B0DF) if joined & u32(1) else u32(0)
            new[i] = u32(ahead[i] ^ u32(joined >> u32(1))) ^ odd
    return stream[_STATE : _STATE + count]


@compiled
def _temper(word: np.uint32) -> np.uint32:
    word = u32(word ^ u32(word >> u32(11)))
    word = u32(word ^ u32(u32(word << u32(7)) & u32(0x9D2C5680)))
    word = u32(word ^ u32(u32(word << u32(15)) & u32(0xEFC60000)))
    return u32(word ^ u32(word >> u32(18)))


@compiled
def _outputs(seed: Word, count: int) -> Words32:
    words = _twist(seed, np.empty(_STATE + count, u32), count)
    for i in range(count):
        words[i] = _temper(words[i])
    return words


@compiled
def _reciprocals(size: int, count: int) -> NDArray[np.float32]:
    """Slightly under 1 / (size - i), for the first steps of a shuffle."""
    reciprocals = np.empty(max(min(count, size - _FLOAT_DIVISOR), 0), np.float32)
    for i in range(len(reciprocals)):
        reciprocals[i] = (1 - 2.0**-22) / (size - i)
    return reciprocals


@compiled
def _partners(words: Words32, size: int, reciprocals: NDArray[np.float32]) -> Words32:
    """Turn each word into the place that step i of the shuffle swaps with place i."""
    for i in range(len(reciprocals)):
        word, left = _temper(words[i]), u32(size - i)
        quotient = np.int32(np.float32(word) * reciprocals[i])
        rest = u32(word - u32(u32(quotient) * left))
        words[i] = u32(i) + min(rest, u32(rest - left))
    for i in range(len(reciprocals), len(words)):
        words[i] = u32(i) + _temper(words[i]) % u32(size - i)
    return words


@compiled
def _shuffle(partners: Words32, size: int) -> Words32:
    order = np.empty(size, u32)
    for i in range(size):
        order[i] = i
    for i in range(len(partners)):
        order[i], order[partners[i]] = order[partners[i]], order[i]
    return order[: len(partners)]


@compiled
def _permutation(seed: Word, size: int, count: int) -> Ints:
    words = _twist(seed, np.empty(_STATE + count, u32), count)
    return _shuffle(_partners(words, size, _reciprocals(size, count)), size).astype(np.int64)


@compiled
def _follow(partners: Words32, token: int) -> int:
    """The step that puts `token` in its final place, or len(partners) if none of these does."""
    place, start = token, 0
    while True:
        steps = partners[start : place + 1]
        first = u32(len(steps))
        for i in range(len(steps)):
            first = min(first, u32(i) if steps[i] == u32(place) else u32(0xFFFFFFFF))
        if first < len(steps):
            return start + int(first)
        if place >= len(partners):
            return len(partners)
        place, start = partners[place], place + 1


@compiled
def _run_end(seeds: Words, order: Ints, start: int) -> int:
    """Where the rows that share the seed of `order[start]` end."""
    end = start + 1
    while end < len(order) and seeds[order[end]] == seeds[order[start]]:
        end += 1
    return end


@compiled
def _ranks(seeds: Words, tokens: Ints, order: Ints, size: int, count: int) -> Ints:
    """Each token's rank, or `count` if that is less."""
    ranks = np.empty(len(tokens), np.int64)
    stream, reciprocals = np.empty(_STATE + count, u32), _reciprocals(size, count)
    start = 0
    while start < len(order):
        rows = order[start : _run_end(seeds, order, start)]
        partners = _partners(_twist(seeds[rows[0]], stream, count), size, reciprocals)
        if len(rows) > _FOLLOWED:
            places, shuffled = np.full(size, count, u32), _shuffle(partners, size)
            for rank in range(count):
                places[shuffled[rank]] = rank
            for row in rows:
                ranks[row] = places[tokens[row] % size]
        else:
            for row in rows:
                ranks[row] = _follow(partners, tokens[row] % size)
        start += len(rows)
    return ranks


@compiled
def _uniforms(seeds: Words, tokens: Ints, order: Ints, size: int) -> Floats:
    uniforms = np.empty(len(tokens))
    stream = np.empty(_STATE + size, u32)
    start = 0
    while start < len(order):
        rows = order[start : _run_end(seeds, order, start)]
        needed = 0
        for row in rows:
            needed = max(needed, tokens[row] % size + 1)
        words = _twist(seeds[rows[0]], stream, needed)
        for row in rows:
            uniforms[row] = (_temper(words[tokens[row] % size]) & u32(0xFFFFFF)) * 2.0**-24
        start += len(rows)
    return uniforms
