"""All that a check has learnt about a text, and the verdict that follows from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from wiremark.detect.report.fields import FOUND, WEAK, NotChecked, Verdict
from wiremark.detect.verdict.findings import Finding
from wiremark.record import DraftMatch
from wiremark.text.cleaning import Oddity
from wiremark.text.phrases import Range


@dataclass(frozen=True)
class Result:
    findings: Sequence[Finding]  # one for each key that was tried, strongest first
    not_checked: list[NotChecked]
    oddities: list[Oddity]
    left_out: list[Range]
    # The slower steps of a check fill in the rest.
    assistant: str | None = None
    too_predictable: bool = False
    likeness: DraftMatch | None = None

    @property
    def p_value(self) -> float:
        return math.exp(self.findings[0].trial.log_p) if self.findings else 1.0

    @property
    def key(self) -> str | None:
        """The name of the key that matched, if one did."""
        return self.findings[0].trial.key.name if self.p_value <= WEAK else None

    @property
    def verdict(self) -> Verdict:
        if self.key:
            return "found" if self.p_value <= FOUND else "weak"
        if not self.findings or any(entry.kind == "key" for entry in self.not_checked):
            return "could_not_check"
        return "too_short" if all(finding.too_short for finding in self.users_own) else "none"

    @property
    def matches(self) -> Sequence[Finding]:
        """The finding of the key that matched, then those of any others that were found too."""
        others = (finding for finding in self.findings[1:] if finding.found)
        return [self.findings[0], *others] if self.key else []

    @property
    def users_own(self) -> Sequence[Finding]:
        """The findings of the user's keys or, if there are none, of the well-known ones."""
        own = [finding for finding in self.findings if finding.trial.key.origin != "well_known"]
        return own or self.findings
