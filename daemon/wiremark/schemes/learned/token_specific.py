"""Huo's token-specific mark: a network sets the green list's size and bias from the last token."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from pydantic import Field

from wiremark.marks.keyed import KeyedUniforms
from wiremark.marks.rules import UNIFORM_EDGES, GreenList, Gumbel
from wiremark.marks.scheme import Choices, DraftContext, Sampler, Scheme, Tokens, TokenValues, draw
from wiremark.marks.window import WindowScheme
from wiremark.schemes import SchemeConfig
from wiremark.schemes.learned import shipped
from wiremark.stats.arrays import Floats
from wiremark.stats.law import Law

SHARES, BIASES = (0.1, 0.4), (1.0, 5.0)
_ALONE, _ASCII, _LONGEST = 256, 128, 16
FEATURES = _ALONE + 2 * _ASCII + _LONGEST


class TokenSpecific(SchemeConfig):
    context: int = Field(3, ge=1, le=16)

    def build(self, secret: bytes) -> Scheme:
        return TailoredLists(KeyedUniforms(secret, self.context))


@dataclass(frozen=True)
class TailoredLists(Scheme):
    """The greatest uniforms are green. A reader weighs the uniform itself, and needs no network."""

    uniforms: KeyedUniforms

    def read(self, tokens: Tokens) -> TokenValues:
        return replace(WindowScheme(self.uniforms, Gumbel()).read(tokens), law=_law())

    def sampler(self, draft_context: DraftContext) -> Sampler:
        window, network = WindowScheme(self.uniforms, Gumbel()), shipped.network("tailoring")

        def sample(reply: Sequence[int], choices: Choices) -> int:
            if len(reply) < self.uniforms.width:
                return int(choices.ids[draw(choices.probs, draft_context.rng)])
            last = features(draft_context.vocabulary.pieces[reply[-1]])
            share, bias = shares_and_biases(network(last[None]))[0]
            green = window.candidate_values(reply[-self.uniforms.width :], choices.ids) > 1 - share
            return int(
                choices.ids[GreenList(share, bias).choose(green, choices.probs, draft_context.rng)]
            )

        return sample


def features(piece: bytes) -> Floats:
    """A token's spelling, which unlike its embedding is the same for every model."""
    letters = piece.lstrip(b" ") or b" "
    row = np.zeros(FEATURES)
    row[zlib.crc32(piece) % _ALONE] = 1
    row[_ALONE + min(letters[0], _ASCII - 1)] = 1
    row[_ALONE + _ASCII + min(letters[-1], _ASCII - 1)] = 1
    row[-min(len(letters), _LONGEST)] = 1
    return row


def shares_and_biases(outputs: Floats) -> Floats:
    """[n, 2], from the network's outputs [n, 2]."""
    low, high = np.transpose([SHARES, BIASES])
    return np.asarray(low + (high - low) / (1 + np.exp(-outputs)))


@cache
def _law() -> Law:
    """The law of a chosen token's uniform, averaged over the sizes that a list may have."""
    null, laws = Gumbel().law.null, []
    for share in np.geomspace(*SHARES, 6).tolist():
        green = np.diff(np.maximum(UNIFORM_EDGES, 1 - share))
        within_colour = np.stack([(null - green) / (1 - share), green / share])
        laws.append(GreenList(share, sum(BIASES) / 2).law.marked @ within_colour)
    return Law(null, np.mean(laws, axis=0))
