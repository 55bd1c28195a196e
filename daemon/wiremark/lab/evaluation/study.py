"""The measurements of one scheme. Each is made once, and afterwards read from the notebook."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from wiremark.detect.detector import Detector
from wiremark.detect.report.fields import Verdict
from wiremark.keys.key import Key
from wiremark.lab.evaluation.attacks import ATTACKS, Target
from wiremark.lab.evaluation.bench import Bench, Sample
from wiremark.lab.evaluation.notebook import Row, digest
from wiremark.lab.evaluation.plan import parse_scheme
from wiremark.lab.evaluation.prompts import PROMPTS
from wiremark.models.embedder import embed

Item = TypeVar("Item")

_LENGTHS_TRIED = 20


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    p_value: float


@dataclass(frozen=True)
class Expectation:
    """What the model, unmarked, thought of a sample."""

    surprisal: float  # mean nats a token, at the temperature of drafting
    top_ids: list[list[int]]
    top_probs: list[list[float]]


@dataclass(frozen=True)
class Attacked:
    text: str
    similarity: float | None  # the cosine of its meaning and the sample's, where it is a rewrite


class Samples:
    """Drafts without a mark. Each prompt is used twice running, to show how two drafts differ."""

    key: Key | None = None
    _prefix = "unmarked"

    def __init__(self, bench: Bench, name: str = "unmarked") -> None:
        self.bench, self.name = bench, name
        self.count, self.tokens = bench.plan.size_for(name)

    def _rows(
        self, table: str, kind: type[Row], count: int, work: Callable[[range], Sequence[Row]]
    ) -> list[Row]:
        return self.bench.notebook.rows(f"{self._prefix}.{table}", kind, count, work)

    def _each(
        self, table: str, kind: type[Row], items: Sequence[Item], work: Callable[[Item], Row]
    ) -> list[Row]:
        return self._rows(table, kind, len(items), lambda batch: [work(items[i]) for i in batch])

    def samples(self) -> list[Sample]:
        def work(batch: range) -> list[Sample]:
            prompts = [PROMPTS[index // 2 % len(PROMPTS)] for index in batch]
            return self.bench.draft(self.key, prompts, self.tokens)

        return self._rows("samples", Sample, self.count, work)

    def expectations(self) -> list[Expectation]:
        def work(sample: Sample) -> Expectation:
            seen = self.bench.predict(sample.prompt, sample.ids, self.bench.plan.temperature)
            probs = np.exp(seen.top_log_probs).round(3)
            return Expectation(-seen.log_probs.mean(), seen.top_ids.tolist(), probs.tolist())

        return self._each("expectations", Expectation, self.samples(), work)


class Study(Samples):
    """Drafts under one throwaway key, and what becomes of their mark."""

    key: Key

    def __init__(self, bench: Bench, scheme: str) -> None:
        super().__init__(bench, scheme)
        name, settings = parse_scheme(scheme)
        new = Key.new("throwaway", name, bench.plan.model, **settings)
        self._prefix = f"{name}-{digest(new.settings)}"
        (secret,) = self._rows("secret", bytes, 1, lambda batch: [new.secret])
        self.key = replace(new, secret=secret)
        self.costly_count = max(1, self.count // 3)
        self.lengths = [self.tokens * n // _LENGTHS_TRIED for n in range(1, _LENGTHS_TRIED + 1)]

    @cached_property
    def _detector(self) -> Detector:
        # Keys alone: the assistant would cost a model pass for each of some thousands of checks.
        return Detector([self.key], assistant=None, use_record=False)

    def check(self, text: str) -> Check:
        if not text.strip():
            return Check("too_short", 1.0)
        report = self._detector.check(text)
        return Check(report.verdict, report.p_value)

    def by_length(self) -> list[list[Check]]:
        """For each sample, a check of its opening at each of `lengths`."""

        def work(sample: Sample) -> list[Check]:
            return [self.check(self.bench.tokenizer.decode(sample.ids[:n])) for n in self.lengths]

        return self._each("checks.lengths", list[Check], self.samples(), work)

    def on_essays(self) -> list[Check]:
        essays = self.bench.plan.essays
        return self._each(f"checks.essays-{digest(*essays)}", Check, essays, self.check)

    def attacked(self, name: str) -> list[Attacked]:
        attack, samples = ATTACKS[name], self.samples()

        def work(batch: range) -> list[Attacked]:
            chosen, rng = [samples[index] for index in batch], np.random.default_rng(batch[0])
            texts = attack.run(
                Target(self.bench, self.key, chosen, Samples(self.bench).samples(), rng)
            )
            if not attack.rewrites:
                return [Attacked(text, None) for text in texts]
            cosines = np.sum(embed(texts) * embed([sample.text for sample in chosen]), axis=1)
            return list(map(Attacked, texts, cosines.tolist()))

        count = self.costly_count if attack.costly else self.count
        return self._rows(self._table_of(name), Attacked, count, work)

    def after(self, name: str) -> list[Check]:
        texts = [attacked.text for attacked in self.attacked(name)]
        return self._each(f"checks.{self._table_of(name)}", Check, texts, self.check)

    def _table_of(self, attack: str) -> str:
        return f"{attack}-{digest(self.bench.plan.second_model)}"
