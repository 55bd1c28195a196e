"""One scheme's measurements, boiled down to the figures that the page shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, median_high

from wiremark.lab.evaluation.attacks import ATTACKS
from wiremark.lab.evaluation.estimates import Estimate, Tally
from wiremark.lab.evaluation.stealing import learning_curve
from wiremark.lab.evaluation.study import Check, Samples, Study

# Halfway from chance to a perfect ranking.
REVEALED = 0.75
_RUN = 4


@dataclass(frozen=True)
class Quality:
    perplexity: Estimate
    repeats: Estimate  # the share of a draft's runs of four words that came earlier in it
    overlap: Estimate  # the share that the other draft of the same prompt has too


@dataclass(frozen=True)
class Detection:
    found: Tally
    at_one_percent: Tally
    evidence: float  # the median of -log10(p)

    @classmethod
    def among(cls, checks: Sequence[Check]) -> "Detection":
        return cls(
            Tally.counting(check.verdict == "found" for check in checks),
            Tally.counting(check.p_value <= 0.01 for check in checks),
            median(abs(math.log10(check.p_value)) for check in checks),
        )


@dataclass(frozen=True)
class Aftermath:
    detection: Detection
    kept: float  # the share of the sample's runs of four words that the attack left
    similarity: float | None


@dataclass(frozen=True)
class Summary:
    scheme: str
    samples: int
    tokens: int
    quality: Quality
    intact: Detection
    power: list[tuple[int, float]]  # the share found at each length
    tokens_to_find: int | None  # the median; None if that is beyond the samples' length
    on_essays: Detection | None
    attacks: dict[str, Aftermath]
    learning: list[tuple[int, float]]
    tokens_to_reveal: int | None


def quality_of(drafts: Samples) -> Quality:
    texts = [sample.text for sample in drafts.samples()]
    surprisal = Estimate.mean_of([expected.surprisal for expected in drafts.expectations()])
    return Quality(
        Estimate(*map(math.exp, vars(surprisal).values())),
        Estimate.mean_of([1 - len(set(runs)) / len(runs) for runs in map(_runs, texts)]),
        Estimate.mean_of(list(map(phrases_shared, texts[::2], texts[1::2]))),
    )


def summarise(study: Study) -> Summary:
    by_length = study.by_length()
    found = [[check.verdict == "found" for check in checks] for checks in by_length]
    needed = median_high(row.index(True) if any(row) else len(row) for row in found)
    learning = learning_curve(study)
    return Summary(
        scheme=study.name,
        samples=study.count,
        tokens=study.tokens,
        quality=quality_of(study),
        intact=Detection.among([checks[-1] for checks in by_length]),
        power=list(zip(study.lengths, map(fmean, zip(*found, strict=True)), strict=True)),
        tokens_to_find=[*study.lengths, None][needed],
        on_essays=Detection.among(study.on_essays()) if study.bench.plan.essays else None,
        attacks={name: aftermath(study, name) for name in ATTACKS},
        learning=learning,
        tokens_to_reveal=next((seen for seen, learned in learning if learned >= REVEALED), None),
    )


def aftermath(study: Study, attack: str) -> Aftermath:
    attacked = study.attacked(attack)
    cosines = [each.similarity for each in attacked if each.similarity is not None]
    return Aftermath(
        Detection.among(study.after(attack)),
        fmean(
            phrases_shared(old.text, new.text)
            for old, new in zip(study.samples(), attacked, strict=False)
        ),
        fmean(cosines) if cosines else None,
    )


def _runs(text: str) -> list[tuple[str, ...]]:
    words = text.split()
    return [tuple(words[start : start + _RUN]) for start in range(max(len(words) - _RUN, 0) + 1)]


def phrases_shared(text: str, other: str) -> float:
    """The share of `text`'s runs of four words that `other` has too."""
    runs = set(_runs(text))
    return len(runs.intersection(_runs(other))) / len(runs)
