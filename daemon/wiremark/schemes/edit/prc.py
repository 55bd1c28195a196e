"""Christ and Gunn's mark: the text spells words of a pseudorandom code, one bit at each space.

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
from wiremark.schemes.edit.parity import ParityCode
from wiremark.stats.arrays import Floats, Ints, Words
from wiremark.stats.tails import log_upper_tail

_COIN = np.array([[0.5, 0.5]])
# How much more often than not a marked text is taken to meet a check.
_MARGIN = 0.6


class Prc(SchemeConfig):
    length: int = Field(128, ge=128, le=1024)
    free_bits: int = Field(24, ge=8, le=96)

    def build(self, secret: bytes) -> Scheme:
        seeds = siphash(secret, np.arange(-1, self.length)[:, None])
        return Codewords(ParityCode.from_seed(seeds[:1], self.length, self.free_bits), seeds[1:])


@dataclass(frozen=True, eq=False)
class Codewords(Scheme):
    code: ParityCode
    seeds: Words = field(repr=False)  # one for each place in a codeword

    def signs(self, places: Ints, tokens: Ints) -> Ints:
        """The bit that each token would spell at its place."""
        return keyed_words(self.seeds[places % self.code.length], tokens).view(np.int64) >> 63 | 1

    def sampler(self, draft_context: DraftContext) -> Sampler:
        spaces, spells = (by_token(draft_context.vocabulary, fact) for fact in (_spaces, _spells))
        wanted: list[int] = []
        place = 0

        def sample(reply: Sequence[int], choices: Choices) -> int:
            nonlocal place
            while len(wanted) <= place:
                wanted.extend(self.code.new_word(draft_context.rng))
            signs = self.signs(np.full(len(choices.ids), place), choices.ids) * spells[choices.ids]
            weights = _leaning(choices.probs, signs * wanted[place])
            token = int(choices.ids[draw(weights, draft_context.rng)])
            place += spaces[token]
            return token

        return sample

    def read(self, tokens: Tokens) -> Evidence:
        length = self.code.length
        spaces, spells = (by_token(tokens.vocabulary, f)[tokens.ids] for f in (_spaces, _spells))
        rows = np.flatnonzero(spells & tokens.usable)
        places = (np.cumsum(spaces) - spaces)[rows]
        # The same token at the same place of another codeword would repeat its bit.
        fresh = first_uses((tokens.ids[rows] * length + places % length).astype(np.uint64))
        rows, places = rows[fresh], places[fresh]
        ids, room = tokens.ids[rows], (int(spaces.sum()) // length + 2) * length

        def results(shift: int) -> Ints:
            words = np.zeros(room, np.int64)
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


def _spells(piece: bytes) -> bool:
    return piece.startswith(b" ")


def _leaning(probs: Floats, sides: Ints) -> Floats:
    """Move from side -1 to side 1 as much as could be moved either way, which leaves no bias."""
    masses = np.bincount(sides + 1, probs, minlength=3) + 1e-300
    leant: Floats = probs * (1 + sides * min(masses[0], masses[2]) / masses[sides + 1])
    return leant


def _z_score(results: Ints) -> float:
    return float(results.sum()) / math.sqrt(np.count_nonzero(results) + 1)
