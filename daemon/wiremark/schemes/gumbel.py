"""Aaronson's Gumbel mark with two sub-keys. It leaves the model's distribution as it is."""

import secrets

from pydantic import Field

from wiremark.marks.keyed import KEY_BYTES, KeyedUniforms
from wiremark.marks.rules import EitherKey, Gumbel
from wiremark.marks.scheme import Scheme
from wiremark.marks.window import Pair, WindowScheme
from wiremark.schemes import SchemeConfig


class DualGumbel(SchemeConfig):
    context: int = Field(3, ge=1, le=16)
    # The fraction of tokens marked with the second sub-key, which is never handed out.
    held_back: float = Field(0.25, gt=0, lt=1)

    def new_secret(self) -> bytes:
        return secrets.token_bytes(2 * KEY_BYTES)

    def public_part(self, secret: bytes) -> bytes:
        return secret[:KEY_BYTES]

    def build(self, secret: bytes) -> Scheme:
        shared = KeyedUniforms(secret[:KEY_BYTES], self.context)
        if len(secret) == KEY_BYTES:
            return WindowScheme(shared, Gumbel(), deduplicate_contexts=True)
        both = Pair(shared, KeyedUniforms(secret[KEY_BYTES:], self.context))
        rule = EitherKey(Gumbel(), self.held_back)
        return WindowScheme(both, rule, deduplicate_contexts=True, held_back=self.held_back)
