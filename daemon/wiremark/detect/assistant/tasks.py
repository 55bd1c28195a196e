"""Weighing trials again with the assistant, where the keyed values leave any hope.

Leaving out a test, or part of a search, can only lose a detection, never add one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from wiremark.detect.assistant.estimates import Assistant, DetailedEstimates
from wiremark.detect.assistant.score_table import assisted_table, race_scores
from wiremark.detect.evidence import LONG_TEXT, SHORT_TEXT, from_keys_alone, token_ratios, weigh
from wiremark.detect.report.fields import FOUND
from wiremark.detect.sections import Range
from wiremark.detect.trials import Trial
from wiremark.marks.scheme import Outcome, TokenValues
from wiremark.stats.passages import best_run, log_mean_ratio
from wiremark.stats.scores import ScoreTable

# The most that the assistant is expected to multiply evidence by. A few tokens vary more. The
# correction for the keys tried is multiplied too, or among many keys one would always be hopeful.
_GAIN, _GAIN_ON_FEW_TOKENS, _FEW_TOKENS = 3.2, 10.0, 200
_NEEDED = -math.log(FOUND)
_TOKENS_A_RUN, _MOST_RUNS = 1500, 6
_MARGIN, _LONGEST_RUN = 300, 3000  # characters
_MOST_SEARCHES = 2
_BEYOND_DOUBT = math.log(1e-20)


@dataclass(frozen=True)
class Task:
    """A trial to weigh again."""

    trial: Trial
    ranges: Sequence[Range] | None = None  # where the assistant reads; None for the whole text

    def done_by(self, assistant: Assistant) -> Trial:
        if self.ranges is None:
            return weighed_whole(self.trial, assistant)
        return searched_within(self.trial, assistant, self.ranges)


def plan(trials: Sequence[Trial]) -> list[Task]:
    """The assistant's work. In a long text it searches only for the most promising trials."""
    tasks = [Task(trial) for trial in trials if trial.section.short and _may_gain_if_short(trial)]
    doubtful = (
        trial for trial in trials if not trial.section.short and trial.log_p > _BEYOND_DOUBT
    )
    nearest_first = sorted(doubtful, key=lambda trial: trial.evidence.log_p - trial.log_threshold)
    searches = (Task(trial, ranges) for trial in nearest_first if (ranges := hopeful_ranges(trial)))
    return [*tasks, *islice(searches, _MOST_SEARCHES)]


def _may_gain_if_short(trial: Trial) -> bool:
    if isinstance(trial.reading, Outcome):
        return trial.reading.assisted is not None
    return hopeful_as_a_whole(trial) or bool(hopeful_ranges(trial))


def _can_gain(trial: Trial) -> bool:
    return isinstance(trial.reading, TokenValues) and not trial.capped


def hopeful_as_a_whole(trial: Trial) -> bool:
    gain = _GAIN_ON_FEW_TOKENS if trial.evidence.counted < _FEW_TOKENS else _GAIN
    return -gain * trial.log_p >= _NEEDED and _can_gain(trial)


def hopeful_ranges(trial: Trial) -> list[Range]:
    """The parts of the text as given whose passages might yet, together, be found."""
    if not _can_gain(trial) or trial.evidence.ratios is None or not trial.evidence.counted:
        return []
    ratios = trial.evidence.ratios.copy()
    cost = math.log(len(ratios) / SHORT_TEXT.search)
    runs, hope = [], _GAIN * math.log(trial.share)
    for _ in range(min(1 + len(ratios) // _TOKENS_A_RUN, _MOST_RUNS)):
        first, end, nats = best_run(ratios)
        if _GAIN * nats <= cost:
            break
        runs.append([first, end])
        hope += _GAIN * nats - cost
        ratios[first:end] = -np.inf
    if hope < _NEEDED:
        return []
    ranges = trial.view.as_given(trial.tokens.bounds[runs]).tolist()
    return [(start - _MARGIN, min(end, start + _LONGEST_RUN) + _MARGIN) for start, end in ranges]


def weighed_whole(trial: Trial, assistant: Assistant) -> Trial:
    """For a short text: both tests, in place of those by keys alone."""
    assistant.read_all()
    estimates = assistant.estimates(trial.view, trial.tokens)
    if isinstance(trial.reading, Outcome):
        assert trial.reading.assisted
        outcome = trial.reading.assisted(estimates)
        return replace(trial, reading=outcome, evidence=from_keys_alone(outcome, SHORT_TEXT))
    marks, table = _sharpened(trial, estimates)
    evidence = weigh(marks, table, estimates.groups, SHORT_TEXT)
    return replace(trial, evidence=evidence, estimates=estimates)


def searched_within(trial: Trial, assistant: Assistant, ranges: Sequence[Range]) -> Trial:
    """For a long text: one more search, which takes all that was not read to be unmarked."""
    for start, end in ranges:
        assistant.read_around(start, end)
    estimates = assistant.estimates(trial.view, trial.tokens)
    ratios = token_ratios(*_sharpened(trial, estimates), estimates.groups)
    searched = log_mean_ratio(np.where(estimates.seen, ratios, -np.inf))
    log_p = -searched - math.log(LONG_TEXT.assisted_search)
    if log_p >= trial.evidence.log_p or trial.evidence.ratios is None:
        return trial
    ratios = np.where(estimates.seen, ratios, trial.evidence.ratios)
    return replace(trial, evidence=replace(trial.evidence, log_p=log_p, ratios=ratios, whole=False))


def _sharpened(trial: Trial, estimates: DetailedEstimates) -> tuple[TokenValues, ScoreTable]:
    assert isinstance(trial.reading, TokenValues)
    counted = trial.reading.counted & (estimates.entropies >= trial.reading.gate)
    marks = replace(trial.reading, counted=counted)
    if marks.race is None:
        return marks, assisted_table(marks.law)
    scores, read = race_scores(marks.race.second_share), np.flatnonzero(counted & estimates.seen)
    levels = np.zeros_like(marks.levels)
    levels[read] = scores.levels(
        estimates.groups[read],
        marks.levels[read],
        marks.race.uniforms(read, estimates.rivals[read]),
        estimates.rival_weights[read],
    )
    return replace(marks, levels=levels), scores.table
