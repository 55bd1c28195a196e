"""How signatures lie in a text, and finding them there. Stored keys depend on every detail.

    | opening | block 1: signs the opening | block 2: signs block 1 | ...

Every `spacing` bytes, a block encodes one bit: the low bit of a hash of the bytes just before. The
bits are a fixed flag and then the signature. Anyone can encode the same bits in other words, so a
block is authentic only if the next one signs it.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wiremark.schemes.signature import bls

OPENING = 160  # bytes
FLAG = b"\xb2"
BLOCK_BITS = 8 * (len(FLAG) + bls.SIGNATURE_BYTES)
_LONGEST_WORD = 32
_QUOTES = dict(zip("‘’“”", "''\"\"", strict=True))
_SPACES = re.compile(r"\s+")


class _Folding(dict[int, str]):
    def __missing__(self, point: int) -> str:
        letter = chr(point)
        invisible = unicodedata.category(letter) == "Cf" or "\ufe00" <= letter <= "\ufe0f"
        self[point] = (
            "" if invisible else _QUOTES.get(letter, unicodedata.normalize("NFKD", letter))
        )
        return self[point]


_FOLDING = _Folding()


def plain(text: str) -> bytes:
    """What is signed: the text without what browsers and word processors change."""
    return _SPACES.sub(" ", text.translate(_FOLDING)).encode()


@dataclass(frozen=True)
class Signed:
    """Code points: `start` to `end` is signed, and the last signature runs on to `carried_to`."""

    start: int
    end: int
    carried_to: int


@dataclass(frozen=True)
class Layout:
    public_key: bytes
    spacing: int

    def __post_init__(self) -> None:
        bls.check_public_key(self.public_key)

    @property
    def block(self) -> int:
        """The length of a block in bytes."""
        return BLOCK_BITS * self.spacing

    def bit(self, text: bytes, end: int) -> int:
        return hashlib.sha256(self.public_key[-16:] + text[end - OPENING : end]).digest()[0] & 1

    def content(self, text: bytes, block_number: int) -> bytes:
        """What a block of a reply signs. Blocks are numbered from 0."""
        end = OPENING + block_number * self.block
        return text[max(end - self.block, 0) : end]

    def find(self, text: str) -> list[Signed]:
        """The signed stretches, wherever they start, cut back to whole words."""
        data = plain(text)
        chains: list[list[int]] = []
        for start, end in self._links(data):
            if chains and chains[-1][1] == start:
                chains[-1][1] = end
            elif end - start == OPENING:
                chains.append([start, end])
            else:
                chains.append([max(start, data.find(b" ", start, start + _LONGEST_WORD)), end])
        if not chains:
            return []
        letters, found = _Letters(text, data), []
        for start, end in chains:
            space = data.rfind(b" ", end - _LONGEST_WORD, end)
            last = letters.up_to(end if space < 0 else space)
            found.append(Signed(letters.starting(start), last, letters.up_to(end + self.block)))
        return found

    def _links(self, text: bytes) -> Iterator[tuple[int, int]]:
        """Each stretch that the block after it signs."""
        starts = len(text) + 1 - OPENING - self.block
        if starts <= 0:
            return
        ends = range(OPENING + self.spacing, len(text) + 1)
        bits = np.fromiter((self.bit(text, end) for end in ends), np.uint8)
        flagged = np.ones(starts, np.bool_)
        for place, bit in enumerate(np.unpackbits(np.frombuffer(FLAG, np.uint8))):
            flagged &= bits[place * self.spacing :][:starts] == bit
        for offset in np.flatnonzero(flagged).tolist():
            payload = np.packbits(bits[offset : offset + self.block : self.spacing]).tobytes()
            end = offset + OPENING
            for start in (end - OPENING, end - self.block):
                if start >= 0 and bls.accepts(
                    self.public_key, text[start:end], payload[len(FLAG) :]
                ):
                    yield start, end


class _Letters:
    """Turns offsets in a text's plain form into code points. Split letters are left out."""

    def __init__(self, text: str, data: bytes) -> None:
        # Spaces are the only bytes that no one letter accounts for, so they are not counted.
        self._before = np.cumsum(np.frombuffer(b" " + data, np.uint8) != ord(" "))
        known = {letter: len(plain(letter).replace(b" ", b"")) for letter in set(text)}
        widths = np.array([known[letter] for letter in text])
        self._places = np.flatnonzero(widths)
        self._edges = np.append(0, widths[self._places].cumsum())

    def starting(self, offset: int) -> int:
        return int(self._places[np.searchsorted(self._edges, self._before[offset])])

    def up_to(self, offset: int) -> int:
        whole = np.searchsorted(self._edges, self._before[offset], "right") - 1
        return int(self._places[whole - 1]) + 1
