"""From what each key showed to the report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wiremark.detect.report import wording
from wiremark.detect.report.fields import (
    FOUND,
    WEAK,
    KeyResult,
    NotChecked,
    Report,
    TokenEvidence,
    Verdict,
)
from wiremark.detect.verdict import custody, highlights
from wiremark.detect.verdict.findings import Finding
from wiremark.detect.verdict.firmness import edits_survived
from wiremark.marks.scheme import Outcome, TokenValues
from wiremark.record import Likeness
from wiremark.text.cleaning import Oddity


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What a report says besides the keys' results."""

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


def judge(ranked: Sequence[Finding], not_checked: Sequence[NotChecked]) -> Judgement:
    """`ranked` has the strongest finding first."""
    p_value = math.exp(ranked[0].trial.log_p) if ranked else 1.0
    if p_value <= WEAK:
        return Judgement("found" if p_value <= FOUND else "weak", p_value, ranked[0].trial.key.name)
    if not ranked or _has_untried_key(not_checked):
        return Judgement("could_not_check", p_value, None)
    too_short = all(finding.too_short for finding in _users_own(ranked))
    return Judgement("too_short" if too_short else "none", p_value, None)


def report_on(ranked: Sequence[Finding], circumstances: Circumstances) -> Report:
    verdict, p_value, name = judge(ranked, circumstances.not_checked)
    matches = [ranked[0], *(other for other in ranked[1:] if other.found)] if name else []
    best = matches[0].trial if matches else None
    spans = sorted((span for match in matches for span in match.spans()), key=lambda s: s.start)
    edits = held_back = message = None
    if best and verdict == "found":
        if isinstance(best.reading, TokenValues):
            held_back = matches[0].custody()
            edits = edits_survived(
                best.reading, best.log_threshold + math.log(best.section.shares.whole)
            )
        else:
            message = best.reading.message
    explanation = wording.explain(verdict, p_value, best.key if best else None)
    explanation += wording.remarks(
        other_keys=[match.trial.key for match in matches[1:]],
        unplaced=verdict == "found" and not any(span.key == name for span in spans),
        shortened=verdict == "too_short" and bool(circumstances.left_out),
        capped=verdict == "weak" and best is not None and best.capped,
        edits_survived=edits,
        too_predictable=circumstances.too_predictable,
    )
    if held_back:
        explanation.append(custody.SENTENCES[held_back])
    explanation += _notes(verdict, ranked)
    explanation += [
        wording.not_checked(entry)
        for entry in circumstances.not_checked
        if _bears_on(
            verdict,
            entry,
            only_well_known=not (ranked or _has_untried_key(circumstances.not_checked)),
        )
    ]
    shown = [finding.trial for finding in matches or _users_own(ranked)[:1]]
    return Report(
        verdict=verdict,
        p_value=p_value,
        key=name,
        spans=spans,
        message=message,
        headline=wording.FORGED if held_back == "inconsistent" else wording.HEADLINES[verdict],
        explanation=explanation,
        provisional=circumstances.provisional,
        assistant=circumstances.assistant,
        z_score=ranked[0].z_score if ranked else None,
        scored_tokens=ranked[0].counted if ranked else 0,
        edits_survived=edits,
        too_predictable=circumstances.too_predictable,
        custody=held_back,
        native_score=best.mark.native_score(best.tokens) if best else {},
        likeness=circumstances.likeness,
        oddities=circumstances.oddities,
        left_out=circumstances.left_out,
        keys=[_key_result(finding) for finding in ranked],
        not_checked=circumstances.not_checked,
        tokens=highlights.token_evidence(shown) if shown else TokenEvidence([], [], [], 0, 0),
    )


def _users_own(ranked: Sequence[Finding]) -> Sequence[Finding]:
    """With no match, the report speaks of the user's keys rather than the many well-known ones."""
    return [finding for finding in ranked if finding.trial.key.origin != "well_known"] or ranked


def _has_untried_key(not_checked: Sequence[NotChecked]) -> bool:
    return any(entry.kind == "key" for entry in not_checked)


def _bears_on(verdict: Verdict, entry: NotChecked, *, only_well_known: bool) -> bool:
    """Whether something left undone belongs beside the verdict, and not only in its details."""
    if entry.kind == "well_known":
        return only_well_known
    return entry.kind != "assistant" or verdict != "found"


def _notes(verdict: Verdict, ranked: Sequence[Finding]) -> Sequence[str]:
    """The scheme's own sentences. With no match, only a lone key's are to the point."""
    if verdict == "could_not_check":
        return ()
    if verdict in ("none", "too_short"):
        own = _users_own(ranked)
        lone = own[0].trial.reading
        return lone.notes if len(own) == 1 and isinstance(lone, Outcome) else ()
    best = ranked[0].trial.reading
    return best.notes if verdict == "found" or isinstance(best, Outcome) else ()


def _key_result(finding: Finding) -> KeyResult:
    key = finding.trial.key
    return KeyResult(
        name=key.name,
        fingerprint=key.fingerprint,
        scheme=key.scheme,
        engine=key.engine,
        origin=key.origin,
        issuer=key.issuer,
        added=key.added,
        p_value=math.exp(finding.trial.log_p),
        z_score=finding.z_score,
        scored_tokens=finding.counted,
    )
