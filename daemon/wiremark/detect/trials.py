"""Each key tried on each view of a text, with its share of the error budget."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from wiremark.detect import bias
from wiremark.detect.evidence import Evidence, Shares, from_keys_alone, nats_when_fully_marked
from wiremark.detect.report import FOUND, NotChecked
from wiremark.detect.view import View
from wiremark.errors import UnavailableError, WiremarkError
from wiremark.keys.key import Key
from wiremark.keys.well_known import vocabulary as well_known_vocabulary
from wiremark.marks.arrays import Floats
from wiremark.marks.scheme import Foresight, Marks, NoVocabulary, Outcome, Tokens, Vocabulary
from wiremark.models.tokenizer import load_tokenizer

_WELL_KNOWN_SHARE = 0.1
# Where a key's far tail cannot be vouched for, its p-value stops here, well short of `found`.
_UNSURE_FLOOR = math.log(10 * FOUND)

Foreteller = Callable[[View, Tokens], Foresight]


@dataclass(frozen=True)
class Trial:
    key: Key
    view: View
    tokens: Tokens
    reading: Marks | Outcome
    evidence: Evidence
    share: float
    foresight: Foresight | None = None  # where the evidence was weighed with it

    @property
    def capped(self) -> bool:
        """Whether this key can give `weak` at most."""
        biased = isinstance(self.reading, Marks) and bias.is_biased(self.reading)
        return not self.key.mark.exact or (biased and self.key.origin == "well_known")

    def corrected(self, log_p: float) -> float:
        """A log p-value of this trial's, paying for all the others."""
        return min(max(log_p - math.log(self.share), _UNSURE_FLOOR if self.capped else -690), 0)

    @property
    def log_p(self) -> float:
        return self.corrected(self.evidence.log_p)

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
    keys: Sequence[Key],
    views: Sequence[View],
    left_out: Sequence[tuple[int, int]],
    shares: Shares,
    foresee: Foreteller | None,
) -> tuple[list[Trial], list[NotChecked]]:
    """Every reading that can be had, weighed by keys alone, and the keys that gave none."""

    @cache
    def tokenised(number: int, tokenizer: Vocabulary) -> Tokens:
        view = views[number]
        ranges = [(view.from_given(start), view.from_given(end)) for start, end in left_out]
        tokens = Tokens(view.text, tokenizer.encode(view.text), tokenizer, ranges, embed=_embed)
        return replace(tokens, foresee=foresee and partial(foresee, view, tokens))

    def tried(key: Key, number: int, tokenizer: Vocabulary) -> Trial:
        tokens = tokenised(number, tokenizer)
        reading, share = key.mark.read(tokens), 1.0
        if isinstance(reading, Marks):
            reading = replace(reading, counted=reading.counted & tokens.usable)
            reading, share = bias.without_common_words(reading, tokens), 1 / bias.allowance(reading)
        return Trial(key, views[number], tokens, reading, from_keys_alone(reading, shares), share)

    trials: list[Trial] = []
    not_checked: dict[str, NotChecked] = {}
    for key in keys:
        for name in key.tokenizers if key.mark.needs_tokens else [""]:
            well_known = key.origin == "well_known"
            subject = f"Well-known keys for {name}" if well_known else key.name
            if well_known and subject in not_checked:
                continue
            try:
                tokenizer = vocabulary_of(key, name)
                # Well-known keys are many, so they make do with the most cleaned view.
                numbers = range(len(views) - 1 if well_known else 0, len(views))
                trials += [tried(key, number, tokenizer) for number in numbers]
            except WiremarkError as error:
                kind = "well_known" if well_known else "key"
                not_checked[subject] = NotChecked(subject, str(error), kind)
    if not trials:
        raise UnavailableError(f"No key could be tried. {[*not_checked.values()][0].reason}")
    return _budgeted(trials), list(not_checked.values())


def vocabulary_of(key: Key, name: str) -> Vocabulary:
    if not key.mark.needs_tokens:
        return NoVocabulary()
    return well_known_vocabulary(name) if key.origin == "well_known" else load_tokenizer(name)


def _embed(texts: Sequence[str]) -> Floats:
    from wiremark.models.embedder import embed_if_ready  # few schemes need ONNX Runtime

    return embed_if_ready(texts)


def _budgeted(trials: list[Trial]) -> list[Trial]:
    """However many well-known keys there are, the user's own keep most of the budget."""
    counts = Counter(trial.key.origin == "well_known" for trial in trials)
    budgets = {True: _WELL_KNOWN_SHARE, False: 1 - _WELL_KNOWN_SHARE}
    spent = sum(budgets[kind] for kind in counts)
    each = {kind: budgets[kind] / spent / count for kind, count in counts.items()}
    return [
        replace(trial, share=trial.share * each[trial.key.origin == "well_known"])
        for trial in trials
    ]
