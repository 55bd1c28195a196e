"""Figures from small samples, each with its 95% interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit
from scipy.stats import binomtest, mannwhitneyu


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def mean_of(cls, values: Sequence[float]) -> "Estimate":
        """Student's t interval, cut off at 0. A single value gets no interval."""
        mean, count = float(np.mean(values)), len(values)
        if count < 2:
            return cls(mean, mean, mean)
        margin = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count))
        return cls(mean, max(mean - margin, 0), mean + margin)


@dataclass(frozen=True)
class Tally:
    hits: int
    of: int

    @classmethod
    def counting(cls, outcomes: Iterable[bool]) -> "Tally":
        listed = list(outcomes)
        return cls(int(sum(listed)), len(listed))

    @property
    def share(self) -> Estimate:
        low, high = binomtest(self.hits, self.of).proportion_ci()
        return Estimate(self.hits / self.of, low, high)

    def __str__(self) -> str:
        return f"{self.hits} of {self.of}"


def auroc(high: Sequence[float], low: Sequence[float]) -> float:
    """The chance that one of `high` outranks one of `low`: the area under the ROC curve."""
    return float(mannwhitneyu(high, low, method="asymptotic").statistic) / (len(high) * len(low))
