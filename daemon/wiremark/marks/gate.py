"""Marking only where the model has a real choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from wiremark.marks.scheme import (
    Choices,
    Marks,
    Occasion,
    Sampler,
    Scheme,
    Tokens,
    unmarked_sampler,
)


class Tokenwise(Protocol):
    """A scheme that reads one value a token, and whose sampler may be passed over at any step."""

    def read(self, tokens: Tokens) -> Marks: ...

    def sampler(self, occasion: Occasion) -> Sampler: ...


@dataclass(frozen=True)
class Gated(Scheme):
    """Leaves alone every token where the writer's entropy is under `entropy` nats."""

    scheme: Tokenwise
    entropy: float

    def read(self, tokens: Tokens) -> Marks:
        return replace(self.scheme.read(tokens), gate=self.entropy)

    def sampler(self, occasion: Occasion) -> Sampler:
        marked, unmarked = self.scheme.sampler(occasion), unmarked_sampler(occasion.rng)

        def sample(reply: Sequence[int], choices: Choices) -> int:
            free = -np.sum(choices.probs * np.log(choices.probs)) >= self.entropy
            return (marked if free else unmarked)(reply, choices)

        return sample
