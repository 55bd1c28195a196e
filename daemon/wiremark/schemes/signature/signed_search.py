"""Writing a reply whose blocks encode their signatures, by sequential Monte Carlo.

A hypothesis that encodes a wrong bit is dropped, and one that encodes a right bit doubles in
weight, so that those further on are compared fairly. The wider the search, the nearer the reply
comes to the model's own distribution given the bits.
"""

import codecs
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from wiremark.marks.scheme import Choices, DraftContext
from wiremark.marks.search import SearchLimits, thin
from wiremark.schemes.signature.signed_text import BLOCK_BITS, FLAG, OPENING, Layout, plain

# Changes the model's distribution, given the reply so far.
Reweight = Callable[[Sequence[int], Choices], Choices]

_CANDIDATES = 24
# A block is given up if the tokens left could not finish it even at this length.
_MOST_BYTES_A_TOKEN = 5.5
# Forcing bits into predictable text garbles it, so signing stops where the model's mean entropy
# over its last few tokens is under this many nats.
_LEAST_ENTROPY = 0.2
_RECENT_TOKENS = 64
# The opening carries no bits, so the search branches only this many bytes before its end.
_BRANCH_EARLY = 16


@dataclass(frozen=True)
class _Hypothesis:
    ids: tuple[int, ...] = ()
    text: bytes = b""  # in plain form
    pending: bytes = b""  # a space that nothing follows yet, and part of a character

    def extended(self, piece: bytes) -> tuple[bytes, bytes]:
        settled, pending = _settle(self.pending + piece)
        return (self.text + settled if self.text else settled.lstrip(b" ")), pending


@lru_cache(maxsize=1 << 16)
def _settle(data: bytes) -> tuple[bytes, bytes]:
    """Split bytes into the plain form that is now certain, and what later bytes may change."""
    letters, used = codecs.utf_8_decode(data, "replace", False)
    text = plain(letters)
    settled = text.removesuffix(b" ")
    return settled, text[len(settled) :] + data[used:]


class SignatureSearch:
    """A `Searcher`. `sign` gives the signature of some content."""

    def __init__(
        self,
        layout: Layout,
        sign: Callable[[bytes], bytes],
        draft_context: DraftContext,
        limits: SearchLimits,
        reweight: Reweight,
    ) -> None:
        self._layout, self._limits, self._reweight = layout, limits, reweight
        self._rng, self._vocabulary = draft_context.rng, draft_context.vocabulary
        self._payload = cache(lambda content: int.from_bytes(FLAG + sign(content)))
        self._shows = cache(self._shows_in_text)
        self._live = [_Hypothesis()]
        self._weights = np.ones(1)
        self._entropies: deque[float] = deque(maxlen=_RECENT_TOKENS)
        self._signing = True

    def __call__(self, choices: Sequence[Choices]) -> list[tuple[int, int]]:
        self._signing = self._signing and self._block_fits() and not self._too_predictable()
        steps = self._signing_steps(choices) if self._signing else []
        if not steps:
            self._signing = False
            parent = int(thin(self._weights, 1, self._rng)[0][0])
            options = self._reweight(self._live[parent].ids, choices[parent])
            token = options.ids[thin(options.probs, 1, self._rng)[0][0]]
            steps, self._weights = [(parent, int(token))], np.ones(1)
        pieces = self._vocabulary.pieces
        self._live = [
            _Hypothesis((*self._live[i].ids, token), *self._live[i].extended(pieces[token]))
            for i, token in steps
        ]
        return steps

    def _block_fits(self) -> bool:
        last = min(self._live, key=lambda hypothesis: len(hypothesis.text))
        encoded, block = len(last.text) - OPENING, self._layout.block
        needed = block - encoded if encoded < 0 else block - encoded % block
        return needed <= (self._limits.max_tokens - len(last.ids)) * _MOST_BYTES_A_TOKEN

    def _too_predictable(self) -> bool:
        """Code counts as too predictable whatever its entropy, since forced bits would break it."""
        text = self._live[int(self._weights.argmax())].text
        if b"```" in text:
            return True
        return len(text) >= OPENING and sum(self._entropies) < _LEAST_ENTROPY * len(self._entropies)

    def _signing_steps(self, choices: Sequence[Choices]) -> list[tuple[int, int]]:
        """Empty if no candidate encodes the right bits."""
        choices = [_likeliest(each) for each in choices]
        self._entropies.append(float(self._weights @ [_entropy(each) for each in choices]))
        steps, masses = [], []
        for parent, hypothesis in enumerate(self._live):
            options = self._reweight(hypothesis.ids, choices[parent])
            for token, chance in zip(options.ids.tolist(), options.probs.tolist(), strict=True):
                if mass := self._weights[parent] * chance * self._gain(hypothesis, token):
                    steps.append((parent, token))
                    masses.append(mass)
        if not steps:
            return []
        weights, rng = np.array(masses), self._rng
        ending = np.array([token in self._limits.ends for _, token in steps])
        ends = rng.random() * weights.sum() < weights[ending].sum() or ending.all()
        eligible = np.flatnonzero(ending == ends)
        kept, weights = thin(weights[eligible], 1 if ends else self._width(), rng)
        self._weights = weights / weights.sum()
        return [steps[index] for index in eligible[kept]]

    def _width(self) -> int:
        first = self._live[0]
        opening = len(self._live) == 1 and len(first.text) < OPENING - _BRANCH_EARLY
        return 1 if opening or len(first.ids) + 1 >= self._limits.max_tokens else self._limits.width

    def _gain(self, hypothesis: _Hypothesis, token: int) -> int:
        """2 to the power of the right bits that `token` encodes, or 0 if it may not be written."""
        layout, length = self._layout, len(hypothesis.text)
        if token in self._limits.ends:
            return int(not OPENING <= length < OPENING + layout.block)
        if not self._shows(token):
            return 0
        text, _ = hypothesis.extended(self._vocabulary.pieces[token])
        numbers = range(
            max(length - OPENING, 0) // layout.spacing, (len(text) - OPENING) // layout.spacing
        )
        for number in numbers:
            block, place = divmod(number, BLOCK_BITS)
            wanted = self._payload(layout.content(text, block)) >> (BLOCK_BITS - 1 - place) & 1
            if layout.bit(text, OPENING + (number + 1) * layout.spacing) != wanted:
                return 0
        return 1 << len(numbers)

    def _shows_in_text(self, token: int) -> bool:
        """False for control tokens, which decoding drops."""
        return self._vocabulary.pieces[token].isspace() or bool(self._vocabulary.decode([token]))


def _likeliest(choices: Choices) -> Choices:
    top = np.argpartition(-choices.probs, min(_CANDIDATES, len(choices.ids) - 1))[:_CANDIDATES]
    return Choices(choices.ids[top], choices.probs[top] / choices.probs[top].sum())


def _entropy(choices: Choices) -> float:
    return float(-choices.probs @ np.log(choices.probs + 1e-300))
