"""Marks keyed by position in a cycle, and read by aligning the text with that cycle.

No token depends on its neighbours, so an edit spoils nothing but itself. The reader averages the
likelihood ratio over every passage, starting position and way of editing. If no alignment meets a
position twice, that average has mean 1 on unrelated text, and its reciprocal is a p-value. So a
text is read in blocks too short for any alignment to wrap round the cycle.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numba
import numpy as np
from numpy.typing import NDArray

from wiremark.marks.keyed import siphash
from wiremark.marks.rules import SamplingRule
from wiremark.marks.scheme import Choices, DraftContext, Evidence, Sampler, Scheme, Tokens
from wiremark.stats.arrays import Floats, Ints, Words
from wiremark.stats.passages import runs_of
from wiremark.stats.scores import UNINFORMED

Ratios = NDArray[np.float32]

# The assumed rates of insertion, replacement and deletion, for light and for heavy editing.
_EDIT_RATES = (0.01, 0.12)
# An alignment advances by at most this many positions a token: one, and two deleted.
_LONGEST_STEP = 3
# A block is shown as marked where its own p-value, corrected for the others, is this small.
_SHOWN = math.log(1e-3)
# The last few nats of a passage may come by chance from the text after it, and are not shown.
_DOUBTFUL_NATS = 3.0


@dataclass(frozen=True)
class CycleScheme(Scheme):
    """A reply starts at a random one of `length` positions, and moves on by one a token."""

    secret: bytes = field(repr=False)
    length: int

    rule: ClassVar[SamplingRule]
    fewest_tokens: ClassVar[int]

    @abstractmethod
    def values(self, position: int, tokens: Ints) -> NDArray[Any]:
        """The keyed values of these candidates at this position, as `rule` takes them."""

    @abstractmethod
    def ratios(self, tokens: Ints) -> Ratios:
        """[n, length] likelihood ratios: of mean 1 on unrelated text, independent by position."""

    @cached_property
    def seeds(self) -> Words:
        return siphash(self.secret, np.arange(self.length)[:, None])

    @cached_property
    def level_ratios(self) -> Floats:
        law = self.rule.law
        ratios: Floats = law.marked_under(UNINFORMED)[0] / law.null
        return ratios

    def sampler(self, draft_context: DraftContext) -> Sampler:
        shift = int(draft_context.rng.integers(self.length))

        def sample(reply: Sequence[int], choices: Choices) -> int:
            values = self.values((shift + len(reply)) % self.length, choices.ids)
            return int(choices.ids[self.rule.choose(values, choices.probs, draft_context.rng)])

        return sample

    def read(self, tokens: Tokens) -> Evidence:
        count = int(tokens.usable.sum())
        if not count:
            return Evidence(0.0, 0, too_short=True)
        total, size = len(tokens.ids), self.length // _LONGEST_STEP
        firsts = [*range(0, total - size, size // 2), max(total - size, 0)]
        passages = [self._align(tokens, slice(first, first + size)) for first in firsts]
        searched = math.log(len(passages))
        scores, shown = np.zeros(total), np.zeros(total, np.bool_)
        for passage in sorted(passages, key=lambda passage: passage.log_ratio):
            if searched - passage.log_ratio <= _SHOWN:
                scores[passage.tokens], shown[passage.tokens] = passage.scores, True
        edges = tokens.bounds[runs_of(shown)]
        return Evidence(
            min(searched - np.logaddexp.reduce([each.log_ratio for each in passages]), 0.0),
            count,
            too_short=count < self.fewest_tokens,
            spans=[(start, end) for start, end in edges.tolist()] or None,
            scores=scores * tokens.usable,
        )

    def _align(self, tokens: Tokens, block: slice) -> "_Passage":
        ratios = self.ratios(tokens.ids[block])
        ratios[~tokens.usable[block]] = 1
        # A passage is as likely to begin, or to end, with the block as anywhere within it.
        borders = np.full(len(ratios), 0.5 / len(ratios))
        borders[0] += 0.5
        masses = np.logaddexp.reduce([_log_masses(ratios, borders, rate) for rate in _EDIT_RATES])
        masses -= math.log(len(_EDIT_RATES))
        end = int(np.argmax(masses > masses.max() - _DOUBTFUL_NATS)) + 1
        start = int(np.flatnonzero(np.append(True, masses[:end] < 0))[-1])
        scores = np.diff(masses, prepend=0)[start:end]
        where = slice(block.start + start, block.start + end)
        return _Passage(float(np.logaddexp.reduce(masses + np.log(borders[::-1]))), where, scores)


@dataclass(frozen=True)
class _Passage:
    """A block's evidence, and the likeliest marked stretch in it."""

    log_ratio: float
    tokens: slice
    scores: Floats


# Only with fastmath may the sum be reordered, and so vectorised.
@numba.njit(cache=True, nogil=True, fastmath=True)  # type: ignore[untyped-decorator]
def _log_masses(ratios: Ratios, starts: Floats, rate: float) -> Floats:
    """[n]: ln of the ratio, summed over the passages that end at each token and their alignments.

    `starts` [n] is the chance that the passage begins at each token.
    """
    count, length = ratios.shape
    inserted, replaced = np.float32(rate), np.float32(rate)
    # The probabilities of advancing by one, two and three positions.
    one, two, three = np.float32(1 - 2 * rate), np.float32(0.8 * rate), np.float32(0.2 * rate)
    kept = np.float32(1) - replaced
    # The weight of each position. The cycle's last three are copied in front, to avoid a modulus.
    old, new = np.zeros(length + 3, np.float32), np.zeros(length + 3, np.float32)
    masses, log_scale, total = np.empty(count), 0.0, np.float32(1)
    for i in range(count):
        row, shrink = ratios[i], np.float32(1) / total
        entering, total = np.float32(starts[i] * math.exp(-log_scale) / length), np.float32(0)
        for j in range(length):
            arriving = (one * old[j + 2] + two * old[j + 1] + three * old[j]) * shrink + entering
            weight = arriving * (kept * row[j] + replaced) + inserted * old[j + 3] * shrink
            # Subnormal numbers are slow, and dropping weight can only raise the p-value.
            new[j + 3] = weight if weight > np.float32(1e-30) else np.float32(0)
            total += weight
        new[:3] = new[length:]
        old, new = new, old
        log_scale += math.log(total)
        masses[i] = log_scale
    return masses
