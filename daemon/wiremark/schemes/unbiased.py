"""Hu's two unbiased reweightings, read from the key with no need of the prompt or the model."""

from typing import Literal

from pydantic import Field

from wiremark.marks.keyed import KeyedUniforms
from wiremark.marks.reweighting import Dip, InverseTransform, OrderAndPoint
from wiremark.marks.window import WindowScheme
from wiremark.schemes import SchemeConfig


class Unbiased(SchemeConfig):
    context: int = Field(3, ge=1, le=16)
    reweight: Literal["delta", "gamma"] = "delta"

    def build(self, secret: bytes) -> WindowScheme:
        if self.reweight == "gamma":
            uniforms = KeyedUniforms(secret, self.context)
            return WindowScheme(uniforms, Dip(alpha=0.5), deduplicate_contexts=True)
        prf = OrderAndPoint(secret, self.context)
        return WindowScheme(prf, InverseTransform(), deduplicate_contexts=True)
