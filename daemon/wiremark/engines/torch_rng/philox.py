"""Philox4x32-10, and the tensors that torch's CUDA generator fills with it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import numba
import numpy as np

from wiremark.marks.keyed import Word
from wiremark.stats.arrays import Bools, Floats, Ints, Words
from wiremark.stats.jit import Function, compiled

Block = tuple[Word, Word, Word, Word]

LOW = np.uint64(0xFFFFFFFF)
HALF = np.uint64(32)
ZERO = np.uint64(0)

_THREADS_IN_BLOCK = 256
# The chance that a sort key lies outside the bounds that `Cuda._around` gives for its rank.
_STRAY = 1e-12


def inlined(function: Function) -> Function:
    """Compile into each caller, whose loop can then fill a whole vector at once."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))


@inlined
def philox(a: Word, b: Word, c: Word, d: Word, low_key: Word, high_key: Word) -> Block:
    """Four random words from a counter of four and a key of two. All are 32-bit."""
    for _ in range(10):
        first, second = (a & LOW) * np.uint64(0xD2511F53), (c & LOW) * np.uint64(0xCD9E8D57)
        a, b, c, d = (second >> HALF) ^ b ^ low_key, second, (first >> HALF) ^ d ^ high_key, first
        low_key += np.uint64(0x9E3779B9)
        high_key += np.uint64(0xBB67AE85)
    return a & LOW, b & LOW, c & LOW, d & LOW


@inlined
def word_of(block: Block, index: Word) -> Word:
    """Word `index mod 4`, chosen without a branch or a store."""
    odd = index & np.uint64(1)
    low, high = block[1] if odd else block[0], block[3] if odd else block[2]
    return high if index & np.uint64(2) else low


@dataclass(frozen=True)
class Cuda:
    """Tensors of `size` elements, each drawn by `threads` threads from a fresh seed."""

    size: int
    threads: int

    @property
    def identity(self) -> tuple[object, ...]:
        return "Cuda", self.size, self.threads

    @classmethod
    def on_card(cls, size: int, capacity: int) -> "Cuda":
        """All cards that can give each element a thread of its own draw alike."""
        return cls(size, min(size + -size % _THREADS_IN_BLOCK, capacity))

    def received(self, seeds: Words) -> Words:
        """The part of each seed that the generator uses: all 64 bits."""
        return seeds

    def bits(self, seed: int) -> Bools:
        """`randint(2, size)`."""
        seeds = np.full(self.size, seed % 2**64, np.uint64)
        return (_words(seeds, np.arange(self.size), self.threads) & 1).astype(np.bool_)

    def uniforms(self, seeds: Words, tokens: Ints) -> Floats:
        """`rand(size)[token]` under each seed."""
        words = _words(seeds, tokens % self.size, self.threads).astype(np.float32)
        return ((words + np.float32(0.5)) * np.float32(2**-32) % 1).astype(np.float64)

    def permutation(self, seed: int, count: int) -> Ints:
        """`randperm(size)[:count]`: the elements sorted by random keys, with ties shuffled."""
        keys = self._keys(seed % 2**64)
        kept = np.flatnonzero(keys <= self._key_at(keys, count - 1))
        order = kept[np.argsort(keys[kept])]
        keys = keys[order]
        for start in np.unique(np.searchsorted(keys, keys[1:][keys[1:] == keys[:-1]])):
            tied = order[start : np.searchsorted(keys, keys[start], "right")]
            tied.sort()
            self._shuffle(tied, seed % 2**64, int(start))
        return order[:count]

    def ranks(self, seeds: Words, tokens: Ints) -> Ints:
        """Where each token stands in its seed's permutation. Tied tokens fraction a rank."""
        ranks = np.empty(len(tokens), np.int64)
        order = np.argsort(seeds)
        distinct, starts = np.unique(seeds[order], return_index=True)
        for seed, rows in zip(distinct.tolist(), np.split(order, starts)[1:], strict=True):
            keys = self._keys(seed)
            ranks[rows] = [np.count_nonzero(keys < key) for key in keys[tokens[rows] % self.size]]
        return ranks

    def leading(self, seeds: Words, tokens: Ints, count: int) -> Bools:
        """Whether each token is among the first `count` of its seed's permutation.

        Sort keys are uniform, so the border between the first `count` and the rest lies close to
        `count / size` of their range. Only the few tokens near it need the others' keys.
        """
        keys = _keys_of(seeds, tokens % self.size, self.threads, self._key_bits)
        low, high = self._around(count)
        leading = keys < low
        near = np.flatnonzero(~leading & (keys < high))
        distinct, which = np.unique(seeds[near], return_inverse=True)
        borders = np.array([_border(self, seed, count) for seed in distinct.tolist()], np.int64)
        leading[near] = keys[near] < borders[which]
        return leading

    @property
    def _key_bits(self) -> int:
        """As many as make a permutation free of ties nine times in ten."""
        return math.ceil(math.log2(self.size - (6 * self.size**2 + 1) / (12 * math.log(0.9))))

    def _keys(self, seed: int) -> Ints:
        return _all_keys(np.uint64(seed), self.size, self.threads, self._key_bits)

    def _around(self, rank: int) -> tuple[int, int]:
        """Bounds on the key of this rank, by Hoeffding's inequality."""
        margin = math.sqrt(math.log(2 / _STRAY) / (2 * self.size)) + 1 / self.size
        fraction, scale = rank / self.size, 2**self._key_bits
        return int((fraction - margin) * scale), int((fraction + margin) * scale)

    def _key_at(self, keys: Ints, rank: int) -> int:
        low, high = self._around(rank)
        near = keys[(keys >= low) & (keys < high)]
        place = rank - np.count_nonzero(keys < low)
        return int(np.partition(near, place)[place])

    def _shuffle(self, tied: Ints, seed: int, thread: int) -> None:
        """Fisher-Yates, on the words that follow those spent on the keys."""
        spent = 4 * -(-self.size // (2 * self.threads))
        elements = thread + (spent + np.arange(len(tied) - 1)) * self.size
        words = _words(np.full(len(elements), seed, np.uint64), elements, self.size)
        for place, word in zip(range(len(tied) - 1, 0, -1), words.tolist(), strict=True):
            other = word % (place + 1)
            tied[[place, other]] = tied[[other, place]]


@lru_cache(maxsize=1 << 15)
def _border(generator: Cuda, seed: int, count: int) -> int:
    """The least key that is not among the first `count`."""
    return generator._key_at(generator._keys(seed), count)


@inlined
def _block(seed: Word, call: Word, thread: Word) -> Block:
    return philox(call, ZERO, thread, ZERO, seed & LOW, seed >> HALF)


@inlined
def _key(seed: Word, round_: Word, thread: Word, bits: int) -> Word:
    """The sort key that a thread draws in a given round."""
    a, b, c, d = _block(seed, round_ >> np.uint64(1), thread)
    word = (c << HALF | d) if round_ & np.uint64(1) else (a << HALF | b)
    if bits <= 32:
        # Short keys are taken modulo 2**32 - 1.
        word = (word >> HALF) + (word & LOW)
        word = word - LOW if word >= LOW else word
    return word & np.uint64((1 << bits) - 1)


@compiled
def _words(seeds: Words, elements: Ints, threads: int) -> Words:
    words = np.empty(len(elements), np.uint64)
    for i in range(len(elements)):
        round_, thread = np.uint64(elements[i] // threads), np.uint64(elements[i] % threads)
        words[i] = word_of(_block(seeds[i], round_ >> np.uint64(2), thread), round_)
    return words


@compiled
def _keys_of(seeds: Words, elements: Ints, threads: int, bits: int) -> Ints:
    keys = np.empty(len(elements), np.int64)
    for i in range(len(elements)):
        round_, thread = np.uint64(elements[i] // threads), np.uint64(elements[i] % threads)
        keys[i] = _key(seeds[i], round_, thread, bits)
    return keys


@compiled
def _all_keys(seed: Word, size: int, threads: int, bits: int) -> Ints:
    keys = np.empty(size, np.int64)
    for start in range(0, size, threads):
        round_, drawn = np.uint64(start // threads), keys[start : start + threads]
        for thread in range(len(drawn)):
            drawn[thread] = _key(seed, round_, np.uint64(thread), bits)
    return keys
