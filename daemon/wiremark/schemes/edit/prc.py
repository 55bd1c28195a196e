"""Christ and Gunn's mark: the text encodes words of a pseudorandom code, one bit at each space.

Places are counted in spaces rather than tokens, so they stay put when the text is split into
tokens another way, or one word is swapped for another.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from wiremark.marks.keyed import keyed_words, siphash
from wiremark.marks.pieces import by_token
from wiremark.marks.scheme import Choices, DraftContext, Evidence, Sampler, Scheme, Tokens, draw
from wiremark.marks.window import first_uses
from wiremark.schemes import SchemeConfig
from wiremark.stats.arrays import Floats, Ints, Words
from wiremark.stats.tails import log_upper_tail

_COIN = np.array([[0.5, 0.5]])
# A marked text is assumed to meet a parity check with probability (1 + _MARGIN) / 2.
_MARGIN = 0.6


class Prc(SchemeConfig):
    length: int = Field(128, ge=128, le=1024)
    free_bits: int = Field(24, ge=8, le=96)

    def build(self, secret: bytes) -> Scheme:
        seeds = siphash(secret, np.arange(-1, self.length)[:, None])
        return Codewords(ParityCode.from_seed(seeds[:1], self.length, self.free_bits), seeds[1:])


@dataclass(frozen=True, eq=False)
class ParityCode:
    """A code whose words look like coin flips, but meet secret parity checks.

    Bits are written as signs, 1 and -1, with 0 for one that is missing.
    """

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


@dataclass(frozen=True, eq=False)
class Codewords(Scheme):
    code: ParityCode
    seeds: Words = field(repr=False)  # one for each place in a codeword

    def signs(self, places: Ints, tokens: Ints) -> Ints:
        """The bit that each token would encode at its place."""
        words = keyed_words(self.seeds[places % self.code.length], tokens)
        return np.where(words.view(np.int64) < 0, -1, 1)

    def sampler(self, draft_context: DraftContext) -> Sampler:
        spaces, starts = (
            by_token(draft_context.vocabulary, fact) for fact in (_spaces, _begins_word)
        )
        wanted: list[int] = []
        place = 0

        def sample(reply: Sequence[int], choices: Choices) -> int:
            nonlocal place
            while len(wanted) <= place:
                wanted.extend(self.code.new_word(draft_context.rng))
            signs = self.signs(np.full(len(choices.ids), place), choices.ids) * starts[choices.ids]
            weights = _reweighted(choices.probs, signs * wanted[place])
            token = int(choices.ids[draw(weights, draft_context.rng)])
            place += spaces[token]
            return token

        return sample

    def read(self, tokens: Tokens) -> Evidence:
        length = self.code.length
        spaces, starts = (
            by_token(tokens.vocabulary, f)[tokens.ids] for f in (_spaces, _begins_word)
        )
        rows = np.flatnonzero(starts & tokens.usable)
        places = (np.cumsum(spaces) - spaces)[rows]
        # The same token at the same place of another codeword would repeat its bit.
        fresh = first_uses((tokens.ids[rows] * length + places % length).astype(np.uint64))
        rows, places = rows[fresh], places[fresh]
        ids, size = tokens.ids[rows], (int(spaces.sum()) // length + 2) * length

        def results(shift: int) -> Ints:
            words = np.zeros(size, np.int64)
            words[places + shift] = self.signs(places + shift, ids)
            return self.code.results(words.reshape(-1, length))

        shift = max(range(length), key=lambda shift: _z_score(results(shift)))
        best = results(shift)
        log_p = log_upper_tail(_COIN, np.array([np.count_nonzero(best)]), int(np.sum(best > 0)))
        scores = np.zeros(len(tokens.ids))
        # Each check's log likelihood ratio is shared among its three places.
        scores[rows] = self.code.votes(np.log1p(_MARGIN * best) / 3).ravel()[places + shift]
        return Evidence(
            min(log_p + math.log(length), 0.0), len(rows), len(rows) < length, scores=scores
        )


def _spaces(piece: bytes) -> int:
    return piece.count(b" ")


def _begins_word(piece: bytes) -> bool:
    return piece.startswith(b" ")


def _reweighted(probs: Floats, sides: Ints) -> Floats:
    """Move probability from the tokens of side -1 to those of side 1. The amount is the lesser
    side's mass, so a fair bit leaves the distribution unbiased.
    """
    masses = np.bincount(sides + 1, probs, minlength=3) + 1e-300
    weights: Floats = probs * (1 + sides * min(masses[0], masses[2]) / masses[sides + 1])
    return weights


def _z_score(results: Ints) -> float:
    return float(results.sum()) / math.sqrt(np.count_nonzero(results) + 1)
