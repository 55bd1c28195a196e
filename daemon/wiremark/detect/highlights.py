"""Where in a text its mark lies."""

import math
from collections.abc import Sequence

import numpy as np

from wiremark.detect.report import WEAK, Span, TokenEvidence
from wiremark.detect.trials import Trial
from wiremark.marks.arrays import Floats
from wiremark.marks.passages import find_passages
from wiremark.marks.scheme import Outcome


def spans(trial: Trial) -> list[Span]:
    evidence, text = trial.evidence, trial.tokens.text
    stretches = [(0, len(text), evidence.log_p)]
    if isinstance(trial.reading, Outcome):
        if trial.reading.spans is not None:
            stretches = [(start, end, evidence.log_p) for start, end in trial.reading.spans]
    elif evidence.ratios is not None:
        bounds = trial.tokens.bounds
        likely = [(bounds[a], bounds[b], log_p) for a, b, log_p in find_passages(evidence.ratios)]
        # A highlight is an accusation too, so beside a firm passage a doubtful one is dropped.
        firm = [passage for passage in likely if passage[2] <= math.log(WEAK)]
        if not (evidence.whole and (not firm or firm[0][:2] == (0, len(text)))):
            stretches = firm or likely or stretches
    found = []
    for *ends, log_p in stretches:
        start, end = trial.view.as_given(ends).tolist()
        found.append(Span(start, end, trial.key.name, math.exp(trial.corrected(log_p))))
    return found


def token_evidence(trials: Sequence[Trial]) -> TokenEvidence:
    """The first key's scores, except within the passages that the others matched."""
    starts, ends, scores = _scored_tokens(trials[0])
    for trial in trials[1:]:
        theirs = _scored_tokens(trial)
        edges = [edge for span in spans(trial) for edge in (span.start, span.end)]
        kept = np.searchsorted(edges, starts, "right") % 2 == 0
        kept &= np.searchsorted(edges, ends, "left") % 2 == 0
        taken = np.searchsorted(edges, theirs[0], "right") % 2 == 1
        merged = np.hstack([np.stack([starts, ends, scores])[:, kept], theirs[:, taken]])
        starts, ends, scores = merged[:, np.argsort(merged[0])]
    view = trials[0].view
    return TokenEvidence(
        starts.astype(int).tolist(),
        ends.astype(int).tolist(),
        scores.round(2).tolist(),
        *view.as_given([0, len(view.text)]).tolist(),
    )


def _scored_tokens(trial: Trial) -> Floats:
    """[3, counted]: starts, ends and scores."""
    ratios = trial.evidence.ratios
    if ratios is None:
        return np.empty((3, 0))
    bounds, shown = trial.view.as_given(trial.tokens.bounds), np.flatnonzero(ratios)
    return np.stack([bounds[shown], bounds[shown + 1], ratios[shown]])
