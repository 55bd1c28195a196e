"""Methods to compare watermarks with: Fast-DetectGPT, Binoculars and keyed synonyms.

The first two judge by style, with no key. Their scores have no known distribution on human text,
so they give no p-value and never enter a verdict.
"""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np
from scipy.special import log_softmax

from wiremark.lab.evaluation import synonyms
from wiremark.lab.evaluation.harness import Harness, digest
from wiremark.lab.evaluation.intervals import Tally, auroc
from wiremark.lab.evaluation.measurements import Samples
from wiremark.models.runtime.model import load_model
from wiremark.models.runtime.network import Logits
from wiremark.stats.arrays import Ints

# Each baseline's score for one text. Higher is more like a machine.
Scores = dict[str, float]


@dataclass(frozen=True)
class Baseline:
    name: str
    rule: str
    caught: Tally  # of the model's samples
    accused: Tally | None = None  # of the essays
    auroc: float | None = None


def compare_baselines(harness: Harness) -> list[Baseline]:
    """The zero-shot methods are measured only if there are essays to compare the samples with."""
    drafts = [sample.text for sample in Samples(harness).samples()]
    zero_shot = _zero_shot(harness, drafts) if harness.config.essays else []
    return [*zero_shot, _synonyms(harness, drafts)]


def compared_length(harness: Harness) -> int:
    """Zero-shot scores drift with length, so samples and essays are cut to about the same."""
    typical = median_low(len(harness.tokenizer.encode(essay)) for essay in harness.config.essays)
    return min(typical, harness.config.tokens)


def _zero_shot(harness: Harness, drafts: list[str]) -> list[Baseline]:
    tokens = compared_length(harness)
    machine = zero_shot_scores(harness, drafts, tokens)
    human = zero_shot_scores(harness, harness.config.essays, tokens)
    rule = f"the threshold that catches nine samples in ten, on the first {tokens} tokens"
    baselines = []
    for name in machine[0]:
        ours, theirs = [row[name] for row in machine], [row[name] for row in human]
        threshold = sorted(ours)[len(ours) // 10]
        caught = Tally.counting(score >= threshold for score in ours)
        accused = Tally.counting(score >= threshold for score in theirs)
        baselines.append(Baseline(name, rule, caught, accused, auroc(ours, theirs)))
    return baselines


def _synonyms(harness: Harness, drafts: list[str]) -> Baseline:
    (secret,) = harness.cache.rows("synonyms", bytes, 1, lambda batch: [secrets.token_bytes(16)])

    def flagged(texts: Iterable[str]) -> Tally:
        return Tally.counting(synonyms.p_value(secret, text) <= 0.01 for text in texts)

    return Baseline(
        "Keyed synonyms",
        "p ≤ 0.01, after the samples are marked by swapping synonyms",
        flagged(synonyms.mark(secret, text) for text in drafts),
        flagged(harness.config.essays) if harness.config.essays else None,
    )


def fast_detect_gpt(log_probs: Logits, ids: Ints) -> float:
    """The z-score of the tokens' log probability, among that of the model's own samples."""
    weighted = np.exp(log_probs) * log_probs
    means = weighted.sum(axis=1)
    variances = np.einsum("ij,ij->i", weighted, log_probs) - means**2
    return float((log_probs[np.arange(len(ids)), ids] - means).sum() / np.sqrt(variances.sum()))


def binoculars(observer: Logits, performer: Logits, ids: Ints) -> float:
    """Minus the ratio of the performer's log perplexity to its cross entropy with the observer."""
    cross = np.einsum("ij,ij->i", np.exp(observer), performer).sum()
    return float(-performer[np.arange(len(ids)), ids].sum() / cross)


def zero_shot_scores(harness: Harness, texts: Sequence[str], tokens: int) -> list[Scores]:
    """The scores of each text's first `tokens` tokens. Binoculars needs one vocabulary."""

    def score(text: str) -> Scores:
        ids = harness.tokenizer.encode(text)[:tokens]
        log_probs = log_softmax(harness.model.logits(ids), axis=1)
        scores = {"Fast-DetectGPT": fast_detect_gpt(log_probs, ids[1:])}
        if harness.second_tokenizer.digest == harness.tokenizer.digest:
            second = log_softmax(load_model(harness.config.second_model).logits(ids), axis=1)
            scores["Binoculars"] = binoculars(log_probs, second, ids[1:])
        return scores

    name = f"zero-shot.{digest(harness.config.second_model, tokens, *texts)}"
    return harness.cache.rows(
        name, Scores, len(texts), lambda batch: [score(texts[i]) for i in batch]
    )
