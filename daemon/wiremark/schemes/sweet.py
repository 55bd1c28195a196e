"""Lee's SWEET: a green list that spares the tokens on which a program's correctness hangs."""

from pydantic import Field

from wiremark.marks.gate import Gated
from wiremark.schemes import SchemeConfig
from wiremark.schemes.kgw import Kgw


class Sweet(SchemeConfig):
    context: int = Field(3, ge=1, le=16)
    gamma: float = Field(0.25, gt=0, lt=1)
    delta: float = Field(3.0, gt=0, le=20)
    entropy: float = Field(0.9, ge=0, le=10)

    def build(self, secret: bytes) -> Gated:
        kgw = Kgw(context=self.context, gamma=self.gamma, delta=self.delta)
        return Gated(kgw.build(secret), self.entropy)
