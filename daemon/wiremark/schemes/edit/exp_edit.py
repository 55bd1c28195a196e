"""Kuditipudi's EXP-edit: Gumbel sampling, with uniforms keyed by position alone."""

from functools import cached_property

import numpy as np
from pydantic import Field

from wiremark.marks.keyed import GOLDEN, keyed_words, mix, to_uniforms
from wiremark.marks.rules import Gumbel
from wiremark.schemes import SchemeConfig
from wiremark.schemes.edit.alignment import CycleScheme, Ratios
from wiremark.stats.arrays import Floats, Ints, Words
from wiremark.stats.jit import compiled

_TABLE_BITS = 12


class ExpEdit(SchemeConfig):
    length: int = Field(1024, ge=256, le=4096)

    def build(self, secret: bytes) -> CycleScheme:
        return GumbelCycle(secret, self.length)


class GumbelCycle(CycleScheme):
    rule = Gumbel()
    fewest_tokens = 24

    def values(self, position: int, tokens: Ints) -> Floats:
        return to_uniforms(keyed_words(np.full(len(tokens), self.seeds[position]), tokens))

    def ratios(self, tokens: Ints) -> Ratios:
        return _look_up(self._table, self.seeds, tokens)

    @cached_property
    def _table(self) -> Ratios:
        """A ratio for each value of a uniform's leading bits."""
        middles = (np.arange(1 << _TABLE_BITS) + 0.5) / (1 << _TABLE_BITS)
        ratios = self.level_ratios[self.rule.levels(middles)]
        return np.asarray(ratios / ratios.mean(), np.float32)


@compiled
def _look_up(table: Ratios, seeds: Words, tokens: Ints) -> Ratios:
    ratios = np.empty((len(tokens), len(seeds)), np.float32)
    for i in range(len(tokens)):
        step = np.uint64(tokens[i] + 1) * GOLDEN
        for j in range(len(seeds)):
            ratios[i, j] = table[mix(seeds[j] + step) >> np.uint64(64 - _TABLE_BITS)]
    return ratios
