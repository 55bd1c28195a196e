"""Wu's DiPmark: an unbiased shift of probability along a keyed order of the vocabulary."""

from pydantic import Field

from wiremark.marks.keyed import KeyedUniforms
from wiremark.marks.reweighting import Dip
from wiremark.marks.window import WindowScheme
from wiremark.schemes import SchemeConfig


class Dipmark(SchemeConfig):
    context: int = Field(3, ge=1, le=16)
    alpha: float = Field(0.45, gt=0, le=0.5)

    def build(self, secret: bytes) -> WindowScheme:
        return WindowScheme(
            KeyedUniforms(secret, self.context), Dip(self.alpha), deduplicate_contexts=True
        )
