"""The result of probing a suspect model."""

import math
from dataclasses import dataclass

from wiremark.detect.report.fields import FOUND


@dataclass(frozen=True)
class Finding:
    p_value: float  # an upper bound, which holds for any model that was not trained on the mark
    counted: int  # the distinct anchor words, or tokens, that were tested

    @classmethod
    def of(cls, nats: float, counted: int) -> "Finding":
        """The finding whose p-value is exp(-nats), kept above 0."""
        return cls(max(math.exp(-max(nats, 0.0)), 1e-300), counted)

    @property
    def found(self) -> bool:
        return self.p_value <= FOUND
