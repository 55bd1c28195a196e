"""Kuditipudi's ITS-edit: one keyed order of the vocabulary, and a point in it for each position."""

from functools import cached_property

import numpy as np
from pydantic import Field

from wiremark.marks.keyed import siphash, to_uniforms
from wiremark.marks.reweighting import BINS, InverseTransform, bins_of
from wiremark.schemes import SchemeConfig
from wiremark.schemes.edit.alignment import CycleScheme, Ratios
from wiremark.stats.arrays import Floats, Ints


class ItsEdit(SchemeConfig):
    length: int = Field(1024, ge=256, le=4096)

    def build(self, secret: bytes) -> CycleScheme:
        return InverseCycle(secret, self.length)


class InverseCycle(CycleScheme):
    rule = InverseTransform()
    fewest_tokens = 64

    def values(self, position: int, tokens: Ints) -> Floats:
        return np.stack([self._order(tokens), np.full(len(tokens), self._points[position])]).T

    def ratios(self, tokens: Ints) -> Ratios:
        return self._table[bins_of(self._order(tokens))]

    def _order(self, tokens: Ints) -> Floats:
        # Positions are hashed as numbers from 0 up, so tokens take the negative ones.
        return to_uniforms(siphash(self.secret, ~tokens[:, None]))

    @cached_property
    def _points(self) -> Floats:
        return to_uniforms(self.seeds)

    @cached_property
    def _table(self) -> Ratios:
        """[BINS, length]. Whatever a token's bin, its ratio has mean 1 over the point."""
        by_point = self.level_ratios.reshape(BINS, BINS)
        return np.ascontiguousarray(by_point[:, bins_of(self._points)], np.float32)
