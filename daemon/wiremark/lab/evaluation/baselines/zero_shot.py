"""Fast-DetectGPT and Binoculars: baselines that guess at a machine from style, with no key.

Neither has a law on human text, so neither ever enters a verdict.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from wiremark.lab.evaluation.bench import Bench
from wiremark.lab.evaluation.notebook import digest
from wiremark.models.runtime.model import load_model
from wiremark.models.runtime.network import Logits
from wiremark.stats.arrays import Ints

# Each baseline's score for one text. Higher is more like a machine.
Scores = dict[str, float]


def fast_detect_gpt(logs: Logits, came: Ints) -> float:
    """How many deviations likelier the tokens are than the model's own draws would be."""
    weighted = np.exp(logs) * logs
    means = weighted.sum(axis=1)
    variances = np.einsum("ij,ij->i", weighted, logs) - means**2
    return float((logs[np.arange(len(came)), came] - means).sum() / np.sqrt(variances.sum()))


def binoculars(observer: Logits, performer: Logits, came: Ints) -> float:
    """The performer's surprise at the text, over its surprise at the observer's draws; negated."""
    cross = np.einsum("ij,ij->i", np.exp(observer), performer).sum()
    return float(-performer[np.arange(len(came)), came].sum() / cross)


def zero_shot_scores(bench: Bench, texts: Sequence[str], tokens: int) -> list[Scores]:
    """The scores of each text's first `tokens` tokens. Binoculars needs one vocabulary."""

    def score(text: str) -> Scores:
        ids = bench.tokenizer.encode(text)[:tokens]
        logs = log_softmax(bench.model.logits(ids), axis=1)
        scores = {"Fast-DetectGPT": fast_detect_gpt(logs, ids[1:])}
        if bench.second_tokenizer.digest == bench.tokenizer.digest:
            second = log_softmax(load_model(bench.plan.second_model).logits(ids), axis=1)
            scores["Binoculars"] = binoculars(logs, second, ids[1:])
        return scores

    name = f"zero-shot.{digest(bench.plan.second_model, tokens, *texts)}"
    return bench.notebook.rows(
        name, Scores, len(texts), lambda batch: [score(texts[i]) for i in batch]
    )
