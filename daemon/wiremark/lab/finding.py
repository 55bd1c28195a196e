"""The result of probing a suspect model."""

import math
from dataclasses import dataclass

from wiremark.detect.report.fields import FOUND


@dataclass(frozen=True)
class Finding:
    p_value: float  # at most this chance of so strong a sign in a model that never met the mark
    counted: int  # the distinct anchor words, or tokens, that it rests on

    @classmethod
    def of(cls, nats: float, counted: int) -> "Finding":
        return cls(max(math.exp(-max(nats, 0.0)), 1e-300), counted)

    @property
    def found(self) -> bool:
        return self.p_value <= FOUND
