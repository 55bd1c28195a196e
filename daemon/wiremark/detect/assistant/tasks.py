"""The assistant's work: which trials are worth weighing again with it, and how.

The model is slow, so it is used only where the evidence by keys alone is strong enough that it
could lead to `found`. Skipping a test, or part of a search, can lose a detection but never add one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from wiremark.detect.assistant.estimates import Assistant, DetailedEstimates
from wiremark.detect.assistant.score_table import assisted_table, race_scores
from wiremark.detect.evidence import LONG_TEXT, SHORT_TEXT, token_scores, weigh
from wiremark.detect.report.fields import FOUND
from wiremark.detect.trials import Trial
from wiremark.marks.scheme import TokenValues
from wiremark.stats.passages import best_run, log_mean_ratio
from wiremark.stats.scores import ScoreTable
from wiremark.text.phrases import Range

# The most by which the assistant is expected to multiply a log p-value. It varies more in a short
# text. It is applied after the correction for the keys tried, because the best of many keys would
# otherwise always look promising.
_GAIN, _GAIN_ON_FEW_TOKENS, _FEW_TOKENS = 3.2, 10.0, 200
_NATS_NEEDED = -math.log(FOUND)
# In a long text the assistant reads up to six promising runs of tokens, with a margin around each.
_TOKENS_FOR_EACH_RUN, _MOST_RUNS = 1500, 6
_MARGIN_CHARACTERS, _LONGEST_RUN_CHARACTERS = 300, 3000
_MOST_SEARCHES = 2
_BEYOND_DOUBT = math.log(1e-20)


@dataclass(frozen=True)
class Task:
    """A trial to weigh again."""

    trial: Trial
    ranges: Sequence[Range] | None = None  # where the assistant reads; None for the whole text

    def done_by(self, assistant: Assistant) -> Trial:
        if self.ranges is None:
            return _weighed_whole(self.trial, assistant)
        return _searched_within(self.trial, assistant, self.ranges)


def choose_tasks(trials: Sequence[Trial]) -> list[Task]:
    """Every promising trial of a short text, or the most promising two of a long one."""
    tasks = [Task(trial) for trial in trials if trial.section.short and _is_promising(trial)]
    unsure = (trial for trial in trials if not trial.section.short and trial.log_p > _BEYOND_DOUBT)
    best_first = sorted(unsure, key=lambda trial: trial.evidence.log_p - trial.log_threshold)
    searches = (Task(trial, ranges) for trial in best_first if (ranges := _promising_ranges(trial)))
    return [*tasks, *islice(searches, _MOST_SEARCHES)]


def _is_promising(trial: Trial) -> bool:
    if trial.values is None:
        return trial.evidence.assisted is not None
    gain = _GAIN_ON_FEW_TOKENS if trial.evidence.counted < _FEW_TOKENS else _GAIN
    as_a_whole = -gain * trial.log_p >= _NATS_NEEDED and not trial.capped
    return as_a_whole or bool(_promising_ranges(trial))


def _promising_ranges(trial: Trial) -> list[Range]:
    """The parts of the text as given whose passages, taken together, might yet be found."""
    evidence = trial.evidence
    if trial.values is None or trial.capped or evidence.scores is None or not evidence.counted:
        return []
    scores = evidence.scores.copy()
    cost_of_a_run = math.log(len(scores) / SHORT_TEXT.search)
    runs, nats_expected = [], _GAIN * math.log(trial.alpha_weight)
    for _ in range(min(1 + len(scores) // _TOKENS_FOR_EACH_RUN, _MOST_RUNS)):
        first, end, nats = best_run(scores)
        if _GAIN * nats <= cost_of_a_run:
            break
        runs.append([first, end])
        nats_expected += _GAIN * nats - cost_of_a_run
        scores[first:end] = -np.inf
    if nats_expected < _NATS_NEEDED:
        return []
    return [
        (start - _MARGIN_CHARACTERS, min(end, start + _LONGEST_RUN_CHARACTERS) + _MARGIN_CHARACTERS)
        for start, end in trial.view.as_given(trial.tokens.bounds[runs]).tolist()
    ]


def _weighed_whole(trial: Trial, assistant: Assistant) -> Trial:
    """For a short text: the same tests with the assistant, in place of those by keys alone."""
    assistant.read_all()
    estimates = assistant.estimates(trial.view, trial.tokens)
    if trial.evidence.assisted:
        return replace(trial, evidence=trial.evidence.assisted(estimates))
    evidence = weigh(*_assisted_values(trial, estimates), estimates.groups, SHORT_TEXT)
    return replace(trial, evidence=evidence, estimates=estimates)


def _searched_within(trial: Trial, assistant: Assistant, ranges: Sequence[Range]) -> Trial:
    """For a long text: one more search, which takes all that was not read to be unmarked."""
    for start, end in ranges:
        assistant.read_around(start, end)
    estimates = assistant.estimates(trial.view, trial.tokens)
    scores = token_scores(*_assisted_values(trial, estimates), estimates.groups)
    searched = log_mean_ratio(np.where(estimates.seen, scores, -np.inf))
    log_p = -searched - math.log(LONG_TEXT.assisted_search)
    if log_p >= trial.evidence.log_p or trial.evidence.scores is None:
        return trial
    scores = np.where(estimates.seen, scores, trial.evidence.scores)
    return replace(trial, evidence=replace(trial.evidence, log_p=log_p, scores=scores))


def _assisted_values(trial: Trial, estimates: DetailedEstimates) -> tuple[TokenValues, ScoreTable]:
    """The values to weigh and their scores. A Gumbel mark's also take in each token's rivals."""
    assert trial.values
    counted = trial.values.counted & (estimates.entropies >= trial.values.gate)
    values = replace(trial.values, counted=counted)
    if values.race is None:
        return values, assisted_table(values.law)
    scores, read = (
        race_scores(values.race.second_key_rate),
        np.flatnonzero(counted & estimates.seen),
    )
    levels = np.zeros_like(values.levels)
    levels[read] = scores.levels(
        estimates.groups[read],
        values.levels[read],
        values.race.uniforms(read, estimates.rivals[read]),
        estimates.rival_weights[read],
    )
    return replace(values, levels=levels), scores.table
