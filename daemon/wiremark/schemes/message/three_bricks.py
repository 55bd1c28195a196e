"""Fernandez's shifted Gumbel mark, one byte of a message a token. It is unbiased."""

from pydantic import Field

from wiremark.schemes import SchemeConfig
from wiremark.schemes.message.scheme import MessageScheme, Shifts


class ThreeBricks(SchemeConfig):
    context: int = Field(3, ge=2, le=16)
    # The fraction of check tokens, which are keyed by the whole message to rule out a wrong one.
    vouching: float = Field(0.4, gt=0, lt=1)

    def build(self, secret: bytes) -> MessageScheme:
        return MessageScheme(secret, self.context, Shifts(), self.vouching)
