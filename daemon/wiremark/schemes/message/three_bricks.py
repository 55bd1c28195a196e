"""Fernandez's shifted Gumbel mark, one byte of a message a token. The model's odds are kept."""

from pydantic import Field

from wiremark.schemes import SchemeConfig
from wiremark.schemes.message.scheme import MessageScheme, Shifts


class ThreeBricks(SchemeConfig):
    context: int = Field(3, ge=2, le=16)
    # The share of tokens keyed by the whole message, which keep a wrong one from being shown.
    vouching: float = Field(0.4, gt=0, lt=1)

    def build(self, secret: bytes) -> MessageScheme:
        return MessageScheme(secret, self.context, Shifts(), self.vouching)
