"""From trials to the report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wiremark.detect import custody, highlights, wording
from wiremark.detect.firmness import edits_survived
from wiremark.detect.report import (
    FOUND,
    WEAK,
    KeyResult,
    NotChecked,
    Oddity,
    Report,
    Verdict,
)
from wiremark.detect.trials import Trial
from wiremark.marks.scheme import Marks, Outcome
from wiremark.record import Likeness


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What a report says besides the trials' results."""

    whole_share: float
    not_checked: list[NotChecked]
    likeness: Likeness | None
    oddities: list[Oddity]
    left_out: list[tuple[int, int]]
    assistant: str | None
    provisional: bool
    too_predictable: bool  # only ever with the verdict `none`


class Judgement(NamedTuple):
    """A report's first three fields."""

    verdict: Verdict
    p_value: float
    key: str | None


def judge(trials: Sequence[Trial]) -> Judgement:
    best = min(trials, key=_strength)
    p_value = math.exp(best.log_p)
    if p_value <= WEAK:
        return Judgement("found" if p_value <= FOUND else "weak", p_value, best.key.name)
    too_short = all(trial.too_short for trial in _users_own(trials))
    return Judgement("too_short" if too_short else "none", p_value, None)


def _strength(trial: Trial) -> tuple[float, float]:
    return trial.log_p, trial.evidence.log_p


def report_on(trials: Sequence[Trial], circumstances: Circumstances) -> Report:
    ranked = _best_of_each_key(trials)
    best = ranked[0]
    verdict, p_value, name = judge(trials)
    matches = [best] if p_value <= WEAK else []
    matches += [trial for trial in ranked[1:] if trial.log_p <= math.log(FOUND)]
    outcome = best.reading if isinstance(best.reading, Outcome) and matches else None
    edits = held_back = None
    if verdict == "found" and isinstance(best.reading, Marks):
        held_back = _custody(best, best.reading, tries=sum(t.key is best.key for t in trials))
        threshold = best.log_threshold + math.log(circumstances.whole_share)
        edits = edits_survived(best.reading, threshold)
    explanation = wording.explain(verdict, p_value, best.key)
    explanation += wording.remarks(
        other_keys=[trial.key for trial in matches[1:]],
        capped=verdict == "weak" and best.capped,
        edits_survived=edits,
        too_predictable=circumstances.too_predictable,
    )
    if held_back:
        explanation.append(custody.SENTENCES[held_back])
    return Report(
        verdict=verdict,
        p_value=p_value,
        key=name,
        spans=sorted((span for trial in matches for span in highlights.spans(trial)), key=lambda s: s.start),
        message=outcome.message if outcome and verdict == "found" else None,
        headline=wording.FORGED if held_back == "inconsistent" else wording.HEADLINES[verdict],
        explanation=[*explanation, *_notes(verdict, ranked)],
        provisional=circumstances.provisional,
        assistant=circumstances.assistant,
        z_score=best.evidence.z,
        scored_tokens=best.evidence.counted,
        edits_survived=edits,
        too_predictable=circumstances.too_predictable,
        custody=held_back,
        native_score=best.key.mark.native_score(best.tokens) if matches else {},
        likeness=circumstances.likeness,
        oddities=circumstances.oddities,
        left_out=circumstances.left_out,
        keys=[_key_result(trial) for trial in ranked],
        not_checked=circumstances.not_checked,
        tokens=highlights.token_evidence(matches or _users_own(ranked)[:1]),
    )


def _best_of_each_key(trials: Sequence[Trial]) -> list[Trial]:
    best: dict[int, Trial] = {}
    for trial in sorted(trials, key=_strength):
        best.setdefault(id(trial.key), trial)
    return list(best.values())


def _users_own(trials: Sequence[Trial]) -> Sequence[Trial]:
    """With no match, the report speaks of the user's keys rather than the many well-known ones."""
    return [trial for trial in trials if trial.key.origin != "well_known"] or trials


def _custody(trial: Trial, marks: Marks, tries: int) -> custody.Finding | None:
    key = trial.key
    if key.scheme != "gumbel" or key.public().secret == key.secret:
        return None
    return custody.judge(marks, key.settings["held_back"], trial.foresight, tries).finding


def _notes(verdict: Verdict, ranked: Sequence[Trial]) -> Sequence[str]:
    """The scheme's own sentences. With no match, only a lone key's are to the point."""
    own = _users_own(ranked)
    if verdict in ("none", "too_short"):
        lone = own[0].reading
        return lone.notes if len(own) == 1 and isinstance(lone, Outcome) else ()
    best = ranked[0].reading
    return best.notes if verdict == "found" or isinstance(best, Outcome) else ()


def _key_result(trial: Trial) -> KeyResult:
    key = trial.key
    return KeyResult(
        name=key.name,
        fingerprint=key.fingerprint,
        scheme=key.scheme,
        engine=key.engine,
        origin=key.origin,
        issuer=key.issuer,
        added=key.added,
        p_value=math.exp(trial.log_p),
        z_score=trial.evidence.z,
        scored_tokens=trial.evidence.counted,
    )
