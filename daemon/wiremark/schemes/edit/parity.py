"""A pseudorandom code: its words look like coin flips, but meet secret parity checks."""

from dataclasses import dataclass, field

import numpy as np

from wiremark.marks.keyed import keyed_words
from wiremark.stats.arrays import Floats, Ints, Words


@dataclass(frozen=True, eq=False)
class ParityCode:
    """Bits are written as signs, 1 and -1, with 0 for one that is missing."""

    length: int
    # [r, 3] places whose signs multiply to 1. Each check's last place is in no earlier check, so
    # on random signs the checks are independent.
    checks: Ints = field(repr=False)

    @classmethod
    def from_seed(cls, seed: Words, length: int, free_bits: int) -> "ParityCode":
        words = keyed_words(seed.repeat(3 * length), np.arange(3 * length)).reshape(3, length)
        first, gap, ranks = (words >> np.uint64(1)).astype(np.int64)
        rows = np.arange(free_bits, length)
        first = first[rows] % rows
        second = (first + 1 + gap[rows] % (rows - 1)) % rows
        return cls(length, np.argsort(ranks)[np.stack([first, second, rows], axis=1)])

    def new_word(self, rng: np.random.Generator) -> Ints:
        signs: Ints = rng.choice([-1, 1], self.length)
        for first, second, last in self.checks:
            signs[last] = signs[first] * signs[second]
        return signs

    def results(self, words: Ints) -> Ints:
        """[n, r] for words [n, length]: 1 where a check is met, -1 where not, 0 if incomplete."""
        first, second, last = self.checks.T
        return words[:, first] * words[:, second] * words[:, last]

    def votes(self, results: Floats) -> Floats:
        """[n, length]: the sum of the results of the checks that each place is in."""
        votes = np.zeros((self.length, len(results)))
        np.add.at(votes, self.checks, results.T[:, None])
        return votes.T
