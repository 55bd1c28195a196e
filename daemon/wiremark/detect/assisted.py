"""Weighing trials again with the assistant, where the keyed values leave any hope.

Leaving out a test, or part of a search, can only lose a detection, never add one.
"""

import math
from dataclasses import replace

import numpy as np

from wiremark.detect.assistant import Assistant, Outlook
from wiremark.detect.evidence import LONG_TEXT, SHORT_TEXT, token_ratios, weigh
from wiremark.detect.learned import assisted_table, race_scores
from wiremark.detect.phrases import Range
from wiremark.detect.trials import Trial
from wiremark.marks.passages import best_run, log_mean_ratio
from wiremark.marks.scheme import Marks
from wiremark.marks.scores import ScoreTable

# The most that the assistant is expected to multiply evidence by. A few tokens vary more. There are
# so many well-known keys that one of them would nearly always look hopeful on the same terms.
_GAIN, _GAIN_ON_FEW_TOKENS, _GAIN_IF_WELL_KNOWN = 3.2, 10.0, 2.6
_FEW_TOKENS = 200
_MOST_RUNS = 6
_MARGIN, _LONGEST_RUN = 300, 3000  # characters


def _gain(trial: Trial, usual: float) -> float:
    if not isinstance(trial.reading, Marks) or trial.capped:
        return 0.0
    return _GAIN_IF_WELL_KNOWN if trial.key.origin == "well_known" else usual


def hopeful_as_a_whole(trial: Trial) -> bool:
    gain = _gain(trial, _GAIN_ON_FEW_TOKENS if trial.evidence.counted < _FEW_TOKENS else _GAIN)
    return gain * trial.evidence.log_p <= trial.log_threshold


def hopeful_ranges(trial: Trial) -> list[Range]:
    """The parts of the text as given whose passages might yet, together, be found."""
    if trial.evidence.ratios is None or not len(ratios := trial.evidence.ratios.copy()):
        return []
    gain, cost = _gain(trial, _GAIN), math.log(len(ratios) / SHORT_TEXT.search)
    runs, hope = [], 0.0
    for _ in range(1 if trial.key.origin == "well_known" else _MOST_RUNS):
        first, end, nats = best_run(ratios)
        if gain * nats <= cost:
            break
        runs.append([first, end])
        hope += gain * nats - cost
        ratios[first:end] = -np.inf
    if hope < -trial.log_threshold:
        return []
    ranges = trial.view.as_given(trial.tokens.bounds[runs]).tolist()
    return [(start - _MARGIN, min(end, start + _LONGEST_RUN) + _MARGIN) for start, end in ranges]


def weighed_whole(trial: Trial, assistant: Assistant) -> Trial:
    """For a short text: both tests, in place of those by keys alone."""
    assistant.read_all()
    foresight = assistant.foresight(trial.view, trial.tokens)
    marks, table = _sharpened(trial, foresight)
    evidence = weigh(marks, table, foresight.groups, SHORT_TEXT)
    return replace(trial, evidence=evidence, foresight=foresight)


def searched_within(trial: Trial, assistant: Assistant, ranges: list[Range]) -> Trial:
    """For a long text: one more search, which takes all that was not read to be unmarked."""
    for start, end in ranges:
        assistant.read_around(start, end)
    foresight = assistant.foresight(trial.view, trial.tokens)
    ratios = token_ratios(*_sharpened(trial, foresight), foresight.groups)
    searched = log_mean_ratio(np.where(foresight.seen, ratios, -np.inf))
    log_p = -searched - math.log(LONG_TEXT.assisted_search)
    if log_p >= trial.evidence.log_p or trial.evidence.ratios is None:
        return trial
    ratios = np.where(foresight.seen, ratios, trial.evidence.ratios)
    return replace(trial, evidence=replace(trial.evidence, log_p=log_p, ratios=ratios, whole=False))


def _sharpened(trial: Trial, foresight: Outlook) -> tuple[Marks, ScoreTable]:
    assert isinstance(trial.reading, Marks)
    counted = trial.reading.counted & (foresight.entropies >= trial.reading.gate)
    marks = replace(trial.reading, counted=counted)
    if marks.race is None:
        return marks, assisted_table(marks.law)
    scores, read = race_scores(marks.race.second_share), np.flatnonzero(counted & foresight.seen)
    levels = np.zeros_like(marks.levels)
    levels[read] = scores.levels(
        foresight.groups[read],
        marks.levels[read],
        marks.race.uniforms(read, foresight.rivals[read]),
        foresight.rival_weights[read],
    )
    return replace(marks, levels=levels), scores.table
