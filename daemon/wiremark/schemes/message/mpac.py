"""Yoo's MPAC: each token is biased towards the colour of one base-4 digit of a message."""

from pydantic import Field

from wiremark.schemes import SchemeConfig
from wiremark.schemes.message.scheme import Colours, MessageScheme


class Mpac(SchemeConfig):
    context: int = Field(3, ge=2, le=16)
    delta: float = Field(4.0, gt=0, le=20)
    # The fraction of check tokens, which are keyed by the whole message to rule out a wrong one.
    vouching: float = Field(0.35, gt=0, lt=1)

    def build(self, secret: bytes) -> MessageScheme:
        return MessageScheme(secret, self.context, Colours(4, self.delta), self.vouching)
