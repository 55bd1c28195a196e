"""What each key showed, gathered over a text's views and sections."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wiremark.detect import custody, highlights
from wiremark.detect.report import FOUND, Span
from wiremark.detect.sections import union
from wiremark.detect.trials import Trial
from wiremark.marks.scheme import Marks


@dataclass(frozen=True)
class Finding:
    """Only a key's strongest trial is kept, since a trial holds arrays as long as its section."""

    trial: Trial
    tries: int  # how many readings of the whole text this key gets
    too_short: bool
    counted: int
    z_scores: tuple[float, ...]  # one for each section
    # What the other sections showed, where the key was found in them too.
    other_spans: tuple[Span, ...] = ()
    forged_elsewhere: bool = False

    @property
    def found(self) -> bool:
        return self.trial.log_p <= math.log(FOUND)

    @property
    def z_score(self) -> float | None:
        return sum(self.z_scores) / len(self.z_scores) if self.z_scores else None

    def spans(self) -> list[Span]:
        spans = [*highlights.spans(self.trial), *self.other_spans]
        if not self.other_spans:
            return spans
        # A passage where two sections overlap has been placed by both.
        p_values = {span.start: span.p_value for span in spans}
        ranges = union((span.start, span.end) for span in spans)
        return [Span(start, end, self.trial.key.name, p_values[start]) for start, end in ranges]

    def custody(self) -> custody.Finding | None:
        """What the part of a default key that is never shared says, where this is the whole key."""
        key, marks = self.trial.key, self.trial.reading
        if key.engine or key.scheme != "gumbel" or key.public().secret == key.secret:
            return None
        if self.forged_elsewhere:
            return "inconsistent"
        assert isinstance(marks, Marks)
        held_back = key.settings["held_back"]
        return custody.judge(marks, held_back, self.trial.foresight, self.tries).finding

    def joined(self, other: "Finding") -> "Finding":
        """Together with the same key's finding in another section."""
        best, rest = sorted((self, other), key=strength)
        if rest.found:
            best = replace(
                best,
                other_spans=(*best.other_spans, *rest.spans()),
                forged_elsewhere=best.forged_elsewhere or rest.custody() == "inconsistent",
            )
        return replace(
            best,
            too_short=best.too_short and rest.too_short,
            counted=best.counted + rest.counted,
            z_scores=best.z_scores + rest.z_scores,
        )


def strength(finding: Finding) -> tuple[float, float]:
    """For sorting, strongest first."""
    return finding.trial.strength


def gather(findings: dict[int, Finding], trials: Sequence[Trial], sections: int) -> None:
    """Add one section's trials to `findings`, which are indexed by the identity of their keys."""
    by_key: dict[int, list[Trial]] = {}
    for trial in trials:
        by_key.setdefault(id(trial.key), []).append(trial)
    for key, own in by_key.items():
        best = min(own, key=lambda trial: trial.strength)
        finding = Finding(
            trial=best,
            tries=len(own) * sections,
            too_short=all(trial.too_short for trial in own),
            counted=best.evidence.counted,
            z_scores=() if best.evidence.z is None else (best.evidence.z,),
        )
        findings[key] = findings[key].joined(finding) if key in findings else finding
