"""Zhou's Bileve: a signature over a robust keyed mark, which tells edited drafts from other text.

The public part is the signature's public key alone, so only the owner can see the keyed mark.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from wiremark.marks.keyed import KEY_BYTES, KeyedGreens
from wiremark.marks.rules import GreenList
from wiremark.marks.scheme import Choices, Evidence, Scheme, Tokens, TokenValues
from wiremark.marks.window import WindowScheme, contexts_of
from wiremark.schemes.signature import bls
from wiremark.schemes.signature.signature import Signature, SignatureScheme
from wiremark.schemes.signature.signed_text import Layout, Signed
from wiremark.stats.scores import UNINFORMED, ScoreTable

_CONTEXT = 3
_GAMMA = 0.25
# At this p-value, the text that carries a signature is taken to bear the keyed mark too.
_PRESENT = math.log(1e-3)


class Bileve(Signature):
    delta: float = Field(2.0, gt=0, le=20)

    def build(self, secret: bytes) -> Scheme:
        if len(secret) != bls.SEED_BYTES:
            return super().build(secret)
        key = hashlib.sha256(b"wiremark bileve" + secret).digest()[:KEY_BYTES]
        greens = KeyedGreens(key, _CONTEXT, _GAMMA)
        robust = WindowScheme(greens, GreenList(_GAMMA, self.delta), deduplicate_contexts=True)
        return _SignedAndMarked(
            Layout(self.public_part(secret), self.spacing), secret, robust, self.delta
        )


@dataclass(frozen=True)
class _SignedAndMarked(SignatureScheme):
    robust: WindowScheme
    delta: float

    unforgeable = False
    needs_tokens = True

    def reweight(self, reply: Sequence[int], choices: Choices) -> Choices:
        context = reply[-_CONTEXT:]
        earlier = contexts_of(np.array(reply, np.int64), _CONTEXT)
        if len(context) < _CONTEXT or (earlier == context).all(axis=1).any():
            return choices
        green = self.robust.candidate_values(context, choices.ids)
        weights = choices.probs * np.exp(self.delta * green)
        return Choices(choices.ids, weights / weights.sum())

    def read(self, tokens: Tokens) -> TokenValues | Evidence:
        values = self.robust.read(tokens)
        if not (signed := self.signed(tokens)):
            edited = (
                "It bears this key's mark but no valid signature: it was edited or cut after "
                "drafting, or was too short or too predictable to sign."
            )
            return replace(values, notes=[edited])
        if all(_carried_by_marked_text(stretch, values, tokens) for stretch in signed):
            return self.verified(signed, "That text bears this key's second, secret mark too.")
        return self.verified(
            signed,
            "That text lacks this key's second, secret mark, so someone may have rewritten it "
            "around the signature.",
        )


def _carried_by_marked_text(signed: Signed, values: TokenValues, tokens: Tokens) -> bool:
    carrier = slice(*np.searchsorted(tokens.bounds, [signed.end, signed.carried_to]))
    levels = values.levels[carrier][values.counted[carrier]]
    table = ScoreTable.comparing(values.law.marked_under(UNINFORMED), values.law.null)
    return table.total(np.zeros_like(levels), levels).log_p() <= _PRESENT
