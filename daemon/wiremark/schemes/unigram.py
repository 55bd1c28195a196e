"""Zhao's Unigram mark: one green list for every position, so an edit spoils one token alone."""

from pydantic import Field

from wiremark.marks.keyed import KeyedGreens
from wiremark.marks.rules import GreenList
from wiremark.marks.window import WindowScheme
from wiremark.schemes import SchemeConfig


class Unigram(SchemeConfig):
    gamma: float = Field(0.25, gt=0, lt=1)
    delta: float = Field(3.0, gt=0, le=20)

    def build(self, secret: bytes) -> WindowScheme:
        greens = KeyedGreens(secret, 0, self.gamma)
        return WindowScheme(greens, GreenList(self.gamma, self.delta))
