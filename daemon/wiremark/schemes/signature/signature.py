"""A mark that anyone can verify and only the key's owner can make: BLS signatures in the text."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from pydantic import Field

from wiremark.errors import InputError
from wiremark.marks.scheme import Choices, DraftContext, Evidence, Scheme, Tokens, TokenValues
from wiremark.marks.search import Searcher, SearchingScheme, SearchLimits
from wiremark.schemes import SchemeConfig
from wiremark.schemes.signature import bls
from wiremark.schemes.signature.signed_search import SignatureSearch
from wiremark.schemes.signature.signed_text import OPENING, Layout, Signed, plain

# The p-value of a valid signature: a cautious figure for the chance of forging one on BLS12-381.
_LOG_FORGERY = -100 * math.log(2)


class Signature(SchemeConfig):
    # Bytes of text for each bit. Fewer make a signature shorter, and the prose stranger.
    spacing: int = Field(5, ge=2, le=32)

    def new_secret(self) -> bytes:
        return secrets.token_bytes(bls.SEED_BYTES)

    def public_part(self, secret: bytes) -> bytes:
        return bls.public_key_of(secret) if len(secret) == bls.SEED_BYTES else secret

    def build(self, secret: bytes) -> Scheme:
        layout = Layout(self.public_part(secret), self.spacing)
        return SignatureScheme(layout, secret if len(secret) == bls.SEED_BYTES else None)


@dataclass(frozen=True)
class SignatureScheme(SearchingScheme):
    layout: Layout
    seed: bytes | None = field(repr=False)

    unforgeable = True
    needs_tokens = False

    def searcher(self, draft_context: DraftContext, limits: SearchLimits) -> Searcher:
        if self.seed is None:
            raise InputError(
                "This is the public part of a signature key, which can check but never draft. "
                "Draft with a key of your own."
            )
        return SignatureSearch(
            self.layout, partial(bls.sign, self.seed), draft_context, limits, self.reweight
        )

    def reweight(self, reply: Sequence[int], choices: Choices) -> Choices:
        """The distribution from which the search draws. Bileve adds its green list here."""
        return choices

    def read(self, tokens: Tokens) -> TokenValues | Evidence:
        signed = self.signed(tokens)
        return self.verified(signed) if signed else self.unsigned(tokens)

    def signed(self, tokens: Tokens) -> list[Signed]:
        """The signed stretches, except those that are mostly left out."""
        usable = np.ones(len(tokens.text), np.bool_)
        for start, end in tokens.left_out:
            usable[start:end] = False
        return [s for s in self.layout.find(tokens.text) if usable[s.start : s.end].mean() > 0.5]

    def verified(self, signed: list[Signed], *remarks: str) -> Evidence:
        note = (
            "The signature is authentic: the marked passage is word for word as it was drafted. "
            "The text after it carries the signature, but is not covered by it."
        )
        spans = [(stretch.start, stretch.end) for stretch in signed]
        return Evidence(_LOG_FORGERY, 0, spans=spans, notes=[note, *remarks])

    def unsigned(self, tokens: Tokens) -> Evidence:
        needed = OPENING + self.layout.block
        short = len(plain(tokens.text)) < needed
        note = (
            f"This text is too short to hold a signature, which takes {needed:,} characters."
            if short
            else "This text holds no signature. One changed word breaks a signature, and text as "
            "predictable as code or lists cannot hold one."
        )
        return Evidence(0.0, 0, too_short=short, notes=[note])
