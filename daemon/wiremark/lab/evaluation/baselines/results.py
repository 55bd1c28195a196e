"""How the baselines fare on the evaluation's unmarked samples, and on people's essays."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median_low

from wiremark.lab.evaluation.baselines import synonyms
from wiremark.lab.evaluation.baselines.zero_shot import zero_shot_scores
from wiremark.lab.evaluation.bench import Bench
from wiremark.lab.evaluation.estimates import Tally, separation
from wiremark.lab.evaluation.study import Samples


@dataclass(frozen=True)
class Baseline:
    name: str
    rule: str
    caught: Tally  # of the model's samples
    accused: Tally | None = None  # of the essays
    separation: float | None = None


def compare_baselines(bench: Bench) -> list[Baseline]:
    """The zero-shot ones are left out where there are no essays to set the samples against."""
    drafts = [sample.text for sample in Samples(bench).samples()]
    return [*(_zero_shot(bench, drafts) if bench.plan.essays else []), _synonyms(bench, drafts)]


def compared_length(bench: Bench) -> int:
    """Zero-shot scores drift with length, so samples and essays are cut to about the same."""
    typical = median_low(len(bench.tokenizer.encode(essay)) for essay in bench.plan.essays)
    return min(typical, bench.plan.tokens)


def _zero_shot(bench: Bench, drafts: list[str]) -> list[Baseline]:
    tokens = compared_length(bench)
    machine = zero_shot_scores(bench, drafts, tokens)
    human = zero_shot_scores(bench, bench.plan.essays, tokens)
    baselines = []
    for name in machine[0]:
        ours, theirs = [row[name] for row in machine], [row[name] for row in human]
        threshold = sorted(ours)[len(ours) // 10]
        baselines.append(
            Baseline(
                name,
                f"the threshold that catches nine samples in ten, on the first {tokens} tokens",
                Tally.counting(score >= threshold for score in ours),
                Tally.counting(score >= threshold for score in theirs),
                separation(ours, theirs),
            )
        )
    return baselines


def _synonyms(bench: Bench, drafts: list[str]) -> Baseline:
    (secret,) = bench.notebook.rows("synonyms", bytes, 1, lambda batch: [secrets.token_bytes(16)])

    def flagged(texts: Iterable[str]) -> Tally:
        return Tally.counting(synonyms.p_value(secret, text) <= 0.01 for text in texts)

    return Baseline(
        "Keyed synonyms",
        "p ≤ 0.01, after the samples are marked by swapping synonyms",
        flagged(synonyms.mark(secret, text) for text in drafts),
        flagged(bench.plan.essays) if bench.plan.essays else None,
    )
