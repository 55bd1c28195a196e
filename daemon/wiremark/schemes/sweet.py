"""Lee's SWEET: a green list that skips low-entropy tokens, where a change would break code."""

from pydantic import Field

from wiremark.marks.scheme import Scheme
from wiremark.marks.wrappers import Gated
from wiremark.schemes.kgw import Kgw


class Sweet(Kgw):
    entropy: float = Field(0.9, ge=0, le=10)

    def build(self, secret: bytes) -> Scheme:
        return Gated(super().build(secret), self.entropy)
