"""Messages as digits, and the likeliest messages given each token's support for each digit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wiremark.stats.arrays import Floats, Ints

MAX_BYTES = 4
_LENGTHS = range(MAX_BYTES + 1)
_LISTED = 1024  # messages in a shortlist
# A message is looked for in stretches of whole blocks, since other text may surround it.
_BLOCK = 48
_LONGEST_STRETCH = 32 * _BLOCK


def as_number(message: bytes) -> int:
    """The message as an integer. A leading byte of 1 preserves its length and leading zeros."""
    return int.from_bytes(b"\x01" + message)


def as_message(number: int) -> bytes:
    return number.to_bytes(MAX_BYTES + 1).lstrip(b"\0")[1:]


def digits_of(number: int, bits: int) -> Ints:
    """Lowest first. The empty message is the one digit 0."""
    shifts = np.arange(0, number.bit_length() - 1, bits)
    return (number >> shifts) % (1 << bits) if len(shifts) else np.zeros(1, np.int64)


def slot_count(bits: int) -> int:
    """Slot s encodes digit `s % digits`, so the slots divide evenly at every length."""
    return math.lcm(*_LENGTHS[1:]) * 8 // bits


def log_prior(length: int) -> float:
    """ln of the share of the error budget that each message of `length` bytes has."""
    return -math.log(len(_LENGTHS) * 256**length)


@dataclass(frozen=True)
class Shortlist:
    rows: Ints  # the tokens from which it was drawn up
    numbers: Ints
    log_weights: Floats  # the weights of all lists sum to 1
    scores: Floats  # ln of the prior times the likelihood ratio


def shortlists(support: Callable[[Ints], Floats], slots: Ints, bits: int) -> list[Shortlist]:
    """The likeliest messages in the stretch that encodes one most clearly, and in the longest.

    A faint message shows only in the longest. `support(rows)` is [rows, 2 ** bits]: each token's
    log likelihood ratio for each digit.
    """
    stretches = _stretches(support, slots, bits)
    longest = next(stretches)
    clearest = max(chain([longest], stretches), key=lambda stretch: _best_score(stretch[1], bits))
    chosen = [longest] if clearest is longest else [longest, clearest]
    lists = []
    for rows, sums in chosen:
        each = [_likeliest(sums, length, bits) for length in _LENGTHS]
        numbers, scores = _top(*(np.concatenate(column) for column in zip(*each, strict=True)))
        log_weights = scores - np.logaddexp.reduce(scores) - math.log(len(chosen))
        lists.append(Shortlist(rows, numbers, log_weights, scores))
    return lists


def _stretches(
    support: Callable[[Ints], Floats], slots: Ints, bits: int
) -> Iterator[tuple[Ints, Floats]]:
    """Overlapping stretches of several sizes, longest first, each with its sums [slot, digit]."""
    overlap = _LONGEST_STRETCH // 4
    for first in range(0, max(len(slots) - overlap, 1), _LONGEST_STRETCH - overlap):
        rows = np.arange(first, min(first + _LONGEST_STRETCH, len(slots)))
        blocks = math.ceil(len(rows) / _BLOCK)
        sums = np.zeros((blocks, slot_count(bits), 1 << bits))
        np.add.at(sums, ((rows - first) // _BLOCK, slots[rows]), support(rows))
        for half in (1 << power for power in reversed(range(max(blocks - 1, 1).bit_length()))):
            for start in range(0, max(blocks - half, 1), half):
                end = start + 2 * half
                yield rows[start * _BLOCK : end * _BLOCK], sums[start:end].sum(axis=0)


def _by_digit(sums: Floats, length: int, bits: int) -> Floats:
    """The slots' sums added up for a message this long, as [its digits, their values]."""
    slots = sums.reshape(-1, length * 8 // bits, 1 << bits) if length else sums[:, None, :1]
    folded: Floats = slots.sum(axis=0)
    return folded


def _best_score(sums: Floats, bits: int) -> float:
    """The score of the best message."""
    return max(
        log_prior(length) + float(_by_digit(sums, length, bits).max(axis=1).sum())
        for length in _LENGTHS
    )


def _likeliest(sums: Floats, length: int, bits: int) -> tuple[Ints, Floats]:
    numbers, scores = np.array([256**length]), np.array([log_prior(length)])
    for place, digit_scores in enumerate(_by_digit(sums, length, bits)):
        digits = np.arange(len(digit_scores)) << (place * bits)
        numbers, scores = _top(np.add.outer(numbers, digits), np.add.outer(scores, digit_scores))
    return numbers, scores


def _top(numbers: Ints, scores: Floats) -> tuple[Ints, Floats]:
    best = np.argpartition(-scores, min(_LISTED, scores.size - 1), axis=None)[:_LISTED]
    return numbers.ravel()[best], scores.ravel()[best]
