"""Marking only where the model has a real choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from wiremark.marks.scheme import (
    Choices,
    DraftContext,
    Sampler,
    Scheme,
    Tokens,
    TokenValues,
    unmarked_sampler,
)


class Tokenwise(Protocol):
    """A scheme that reads one value a token, and whose sampler may be passed over at any step."""

    def read(self, tokens: Tokens) -> TokenValues: ...

    def sampler(self, draft_context: DraftContext) -> Sampler: ...


@dataclass(frozen=True)
class Gated(Scheme):
    """Leaves alone every token where the writer's entropy is under `entropy` nats."""

    scheme: Tokenwise
    entropy: float

    def read(self, tokens: Tokens) -> TokenValues:
        return replace(self.scheme.read(tokens), gate=self.entropy)

    def sampler(self, draft_context: DraftContext) -> Sampler:
        marked, unmarked = self.scheme.sampler(draft_context), unmarked_sampler(draft_context.rng)

        def sample(reply: Sequence[int], choices: Choices) -> int:
            free = -np.sum(choices.probs * np.log(choices.probs)) >= self.entropy
            return (marked if free else unmarked)(reply, choices)

        return sample
