"""Rebuild the table that turns the assistant's estimates into scores: about 8 minutes on 2 cores.

Drafts are written with their true probabilities noted, and then read by two assistants, with and
without the prompt. Keyed values are drawn afresh from their law given each draft, many times over,
so no key is involved. The table only weighs evidence: no p-value depends on its being right.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d

from training.prompts import prompts
from wiremark.detect.assistant.estimates import expectations, rival_weights
from wiremark.detect.assistant.score_table import BINS, PROMPTED, TABLE_FILE, UNPROMPTED, groups_of
from wiremark.draft.drafter import Drafter, Request
from wiremark.marks.rules import Gumbel
from wiremark.marks.scheme import Choices, draw
from wiremark.models import LARGE_MODEL, MEDIUM_MODEL, SMALL_MODEL
from wiremark.models.runtime.model import load_model
from wiremark.models.runtime.predictions import Predictions
from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.law import TOKEN_PROBS
from wiremark.stats.rivals import RIVAL_NULL, rival_levels
from wiremark.stats.scores import UNINFORMED

# The model, its temperature and the number of drafts.
WRITERS = [(MEDIUM_MODEL, 0.7, 96), (MEDIUM_MODEL, 1.0, 24), (LARGE_MODEL, 0.7, 32)]
ASSISTANTS = [SMALL_MODEL, MEDIUM_MODEL]
TOKENS = 128
DRAWS = 40
# Real writers differ from the assistant more than these do, so each law is mixed with a prior.
SMOOTHING = 0.05


@dataclass
class Sample:
    """A draft, with the writer's choices at each step."""

    prompt: str
    rng: np.random.Generator
    ids: list[int] = field(default_factory=list)
    choices: list[Choices] = field(default_factory=list)

    def __call__(self, reply: Sequence[int], choices: Choices) -> int:
        self.ids.append(int(choices.ids[draw(choices.probs, self.rng)]))
        self.choices.append(choices)
        return self.ids[-1]

    def true_probs(self, tokens: Ints) -> Floats:
        """[n, k], of k tokens at each step."""
        steps = zip(tokens, self.choices, strict=True)
        return np.array([(row[:, None] == step.ids) @ step.probs for row, step in steps])


def write_samples() -> list[Sample]:
    unused = (Sample(prompt, np.random.default_rng(n)) for n, prompt in enumerate(prompts()))
    samples = []
    for name, temperature, count in WRITERS:
        samples += (batch := [next(unused) for _ in range(count)])
        Drafter(name).draft_many(
            Request(each.prompt, max_tokens=TOKENS, temperature=temperature, sampler=each)
            for each in batch
        )
    return samples


def read_samples(samples: list[Sample]) -> Iterator[tuple[Sample, int, Predictions]]:
    for name in ASSISTANTS:
        model = load_model(name)
        for sample in samples:
            for knowledge, prompt in (UNPROMPTED, None), (PROMPTED, sample.prompt):
                yield sample, knowledge, expectations(model, prompt, np.array(sample.ids))


def fit(readings: Iterator[tuple[Sample, int, Predictions]]) -> dict[str, Floats]:
    rng = np.random.default_rng(0)
    beliefs = np.zeros((2 * BINS, len(TOKEN_PROBS)))
    races = np.zeros((2 * BINS, len(Gumbel().law.null), len(RIVAL_NULL)))
    for sample, knowledge, seen in readings:
        ids, groups = np.array(sample.ids), groups_of(seen.log_probs, knowledge)
        chosen, rivals = sample.true_probs(ids[:, None])[:, 0], sample.true_probs(seen.top_ids)
        np.add.at(
            beliefs, (groups, np.searchsorted((TOKEN_PROBS[1:] + TOKEN_PROBS[:-1]) / 2, chosen)), 1
        )
        weights = rival_weights(seen.top_ids, seen.top_log_probs, ids)
        for _ in range(DRAWS):
            # The winner's time is Exp(1), and each loser's is that plus a fresh wait.
            time = rng.exponential(size=len(ids))
            lost = np.exp(-rivals * time[:, None] - rng.exponential(size=rivals.shape))
            own = Gumbel().levels(np.exp(-chosen * time))
            np.add.at(races, (groups, own, rival_levels(lost, weights)), 1)
    races = gaussian_filter1d(races, 1, axis=1) + DRAWS * RIVAL_NULL
    return {"beliefs": smoothed(beliefs, UNINFORMED), "rival_laws": smoothed(races, RIVAL_NULL)}


def smoothed(counts: Floats, prior: Floats) -> Floats:
    return (1 - SMOOTHING) * counts / counts.sum(axis=-1, keepdims=True) + SMOOTHING * prior


def save(table: dict[str, Floats]) -> None:
    np.savez_compressed(TABLE_FILE, **{name: part.astype("f4") for name, part in table.items()})


if __name__ == "__main__":
    save(fit(read_samples(write_samples())))
