"""Schemes that write several replies side by side, and keep one that carries their mark."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from wiremark.marks.scheme import Choices, DraftContext, Sampler, Scheme, draw
from wiremark.stats.arrays import Floats, Ints

# Given the choices of each live hypothesis, picks the next hypotheses as (parent, token). It starts
# with one, and is called once a token. An end token, or the last token allowed, comes back alone.
Searcher = Callable[[Sequence[Choices]], list[tuple[int, int]]]


@dataclass(frozen=True)
class SearchLimits:
    width: int  # how many hypotheses may live at once
    max_tokens: int = sys.maxsize
    ends: Collection[int] = ()  # the tokens that end a reply


class SearchingScheme(Scheme):
    width = 8  # how many hypotheses it asks for

    @abstractmethod
    def searcher(self, draft_context: DraftContext, limits: SearchLimits) -> Searcher:
        """A fresh search for one reply, or an InputError if this key cannot draft."""

    def sampler(self, draft_context: DraftContext) -> Sampler:
        """A search of one hypothesis still makes the mark, at more cost to the text's quality."""
        search = self.searcher(draft_context, SearchLimits(width=1))
        return lambda reply, choices: search([choices])[0][1]


def thin(weights: Floats, width: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Priority sampling: at most `width` indices, with unbiased estimates of their weights."""
    if len(weights) <= width:
        return np.arange(len(weights)), weights
    if width == 1:
        return np.array([draw(weights, rng)]), weights.sum(keepdims=True)
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argsort(-priorities)
    return order[:width], np.maximum(weights[order[:width]], priorities[order[width]])
