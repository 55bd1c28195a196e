"""Kirchenbauer's green list. The bias is added after temperature and truncation."""

from pydantic import Field

from wiremark.marks.keyed import KeyedGreens
from wiremark.marks.rules import GreenList
from wiremark.marks.scheme import Scheme
from wiremark.marks.window import WindowScheme
from wiremark.schemes import SchemeConfig


class Kgw(SchemeConfig):
    context: int = Field(3, ge=1, le=16)
    gamma: float = Field(0.25, gt=0, lt=1)
    delta: float = Field(3.0, gt=0, le=20)

    def build(self, secret: bytes) -> Scheme:
        greens = KeyedGreens(secret, self.context, self.gamma)
        return WindowScheme(
            greens, GreenList(self.gamma, self.delta), deduplicate_contexts=self.context >= 3
        )
