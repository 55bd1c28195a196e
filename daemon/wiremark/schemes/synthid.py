"""SynthID Text's tournament on wiremark's own randomness. It leaves the distribution as it is."""

from pydantic import Field

from wiremark.marks.keyed import KeyedPrf, keyed_words
from wiremark.marks.rules import Tournament
from wiremark.marks.window import WindowScheme
from wiremark.schemes import SchemeConfig
from wiremark.stats.arrays import Ints, Words


class KeyedBits(KeyedPrf):
    """64 random bits for each token, one for each layer."""

    def values(self, seeds: Words, tokens: Ints) -> Words:
        return keyed_words(seeds, tokens)


class SynthId(SchemeConfig):
    context: int = Field(4, ge=1, le=16)
    depth: int = Field(30, ge=1, le=64)

    def build(self, secret: bytes) -> WindowScheme:
        bits = KeyedBits(secret, self.context)
        return WindowScheme(bits, Tournament(self.depth), deduplicate_contexts=True)
