"""Each key tried on each view of a text, with its share of the error budget."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Literal

from wiremark.detect import bias, narrow
from wiremark.detect.evidence import Evidence, from_keys_alone, nats_when_fully_marked
from wiremark.detect.report.fields import FOUND, NotChecked
from wiremark.detect.sections import Section
from wiremark.errors import WiremarkError
from wiremark.keys.key import Key
from wiremark.keys.well_known import vocabulary as well_known_vocabulary
from wiremark.marks.scheme import (
    Estimates,
    NoVocabulary,
    Outcome,
    Scheme,
    Tokens,
    TokenValues,
    Vocabulary,
)
from wiremark.stats.arrays import Bools, Floats
from wiremark.text.view import View

_WELL_KNOWN_SHARE = 0.1
# Where a key's far tail cannot be vouched for, its p-value stops here, well short of `found`.
_UNSURE_FLOOR = math.log(10 * FOUND)


@dataclass(frozen=True, eq=False)
class Trial:
    key: Key
    mark: Scheme  # one of `key.marks`
    section: Section
    view: View  # one of the section's
    tokens: Tokens
    reading: TokenValues | Outcome
    evidence: Evidence
    share: float
    estimates: Estimates | None = None  # where the evidence was weighed with it

    @property
    def capped(self) -> bool:
        """Whether this key can give `weak` at most."""
        biased = isinstance(self.reading, TokenValues) and bias.is_biased(self.reading)
        return not self.mark.exact or (biased and self.key.origin == "well_known")

    def corrected(self, log_p: float) -> float:
        """A log p-value of this trial's, paying for all the others."""
        return min(max(log_p - math.log(self.share), _UNSURE_FLOOR if self.capped else -690), 0)

    @property
    def log_p(self) -> float:
        return self.corrected(self.evidence.log_p)

    @property
    def strength(self) -> tuple[float, float]:
        """For sorting, strongest first, even among p-values that are at their floor or at 1."""
        return self.log_p, self.evidence.log_p - math.log(self.share)

    @property
    def log_threshold(self) -> float:
        """What this trial's own log p-value must reach for `found`."""
        return math.log(FOUND * self.share)

    @property
    def too_short(self) -> bool:
        if isinstance(self.reading, Outcome):
            return self.reading.too_short
        most = self.evidence.counted * nats_when_fully_marked(self.reading.law)
        return most < -self.log_threshold


def run_trials(
    keys: Sequence[Key], section: Section, checkpoint: Callable[[], None] = lambda: None
) -> tuple[list[Trial], list[NotChecked]]:
    """Every reading that can be had, weighed by keys alone, and the keys that gave none.

    `checkpoint` is called between short steps of work, and stops it by raising.
    """
    views = section.views

    @cache
    def tokenised(number: int, tokenizer: Vocabulary) -> Tokens:
        view = views[number]
        ranges = [(view.from_given(start), view.from_given(end)) for start, end in section.left_out]
        embed = partial(_embed, checkpoint=checkpoint)
        return Tokens(view.text, tokenizer.encode(view.text), tokenizer, ranges, embed=embed)

    @cache
    def distinctive(number: int, tokenizer: Vocabulary, effective_width: int) -> Bools | None:
        return narrow.distinctive(tokenised(number, tokenizer), effective_width)

    def tried(key: Key, mark: Scheme, number: int, tokenizer: Vocabulary) -> list[Trial]:
        checkpoint()
        tokens = tokenised(number, tokenizer)
        reading = mark.read(tokens)
        kept = (
            None
            if reading.effective_width is None
            else distinctive(number, tokenizer, reading.effective_width)
        )
        return [
            Trial(
                key=key,
                mark=mark,
                section=section,
                view=views[number],
                tokens=tokens,
                reading=tested,
                evidence=from_keys_alone(tested, section.shares),
                share=share * section.budget / len(key.marks),
            )
            for tested, share in _guarded(reading, tokens, kept)
        ]

    trials: list[Trial] = []
    readings: Counter[bool] = Counter()
    not_checked: dict[str, NotChecked] = {}
    for key in keys:
        well_known = key.origin == "well_known"
        # Well-known keys are many, so they make do with the most cleaned view.
        numbers = range(len(views) - 1 if well_known else 0, len(views))
        try:
            marks, names = key.marks, tokenizer_names(key)
        except WiremarkError as error:
            not_checked[key.name] = NotChecked(key.name, str(error), "key")
            continue
        for name in names:
            subject = f"Well-known keys for {name}" if well_known else key.name
            if well_known and subject in not_checked:
                continue
            try:
                tokenizer = vocabulary_of(key, name)
                for mark, number in product(marks, numbers):
                    trials += tried(key, mark, number, tokenizer)
                readings[well_known] += len(numbers)
            except WiremarkError as error:
                kind: Literal["key", "well_known"] = "well_known" if well_known else "key"
                not_checked[subject] = NotChecked(subject, str(error), kind)
    return _budgeted(trials, readings), list(not_checked.values())


def _guarded(
    reading: TokenValues | Outcome, tokens: Tokens, distinctive: Bools | None
) -> list[tuple[TokenValues | Outcome, float]]:
    """The tests to make of one reading, and each one's share of its error budget."""
    if isinstance(reading, Outcome):
        return [(reading, 1.0 if distinctive is None else narrow.ALL_WINDOWS_SHARE)]
    marks = replace(reading, counted=reading.counted & tokens.usable)
    marks, share = bias.without_common_words(marks, tokens), 1 / bias.allowance(marks)
    if distinctive is None:
        return [(marks, share)]
    return [
        (
            replace(marks, counted=marks.counted & distinctive),
            share * (1 - narrow.ALL_WINDOWS_SHARE),
        ),
        (marks, share * narrow.ALL_WINDOWS_SHARE),
    ]


def tokenizer_names(key: Key) -> Sequence[str]:
    """A key that reads characters is tried once, whichever models have drafted under it."""
    return key.tokenizers if key.marks[0].needs_tokens else [""]


def vocabulary_of(key: Key, name: str) -> Vocabulary:
    if not key.marks[0].needs_tokens:
        return NoVocabulary()
    return well_known_vocabulary(name) if key.origin == "well_known" else key.vocabulary(name)


def _embed(texts: Sequence[str], checkpoint: Callable[[], None]) -> Floats:
    from wiremark.models.embedder import embed_if_ready  # few schemes need ONNX Runtime

    return embed_if_ready(texts, checkpoint)


def _budgeted(trials: list[Trial], readings: Counter[bool]) -> list[Trial]:
    """However many well-known keys there are, the user's own keep most of the budget.

    `readings` counts the views and tokenizers tried, by whether their key is well known.
    """
    budgets = {True: _WELL_KNOWN_SHARE, False: 1 - _WELL_KNOWN_SHARE}
    spent = sum(budgets[kind] for kind in readings)
    each = {kind: budgets[kind] / spent / count for kind, count in readings.items()}
    return [
        replace(trial, share=trial.share * each[trial.key.origin == "well_known"])
        for trial in trials
    ]
