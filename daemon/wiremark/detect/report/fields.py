"""The result of a check. Every interface shows this one record, in these words."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, with_config

from wiremark.keys.key import Origin
from wiremark.record import Likeness
from wiremark.text.cleaning import Oddity

Verdict = Literal["found", "weak", "none", "too_short", "could_not_check"]

# A teacher's 3,000 checks a year then leave a 0.3% chance of one false accusation.
FOUND = 1e-6
WEAK = 1e-3


@dataclass(frozen=True)
class Span:
    """A marked passage. Offsets are code points in the text as given."""

    start: int
    end: int
    key: str
    p_value: float


@dataclass(frozen=True)
class TokenEvidence:
    """The tokens that counted under the best key. A positive score speaks for the mark."""

    starts: list[int]
    ends: list[int]
    scores: list[float]
    # The range of the text that the lists cover: all of it, or one section of a very long text.
    start: int
    end: int


@dataclass(frozen=True)
class KeyResult:
    """How one key fared. Its p-value is corrected as the report's is."""

    name: str
    fingerprint: str
    scheme: str
    engine: str | None
    origin: Origin
    issuer: str | None
    added: datetime
    p_value: float
    z_score: float | None
    scored_tokens: int


@dataclass(frozen=True)
class NotChecked:
    """A key that could not be tried, or a part of the check that could not run."""

    name: str
    reason: str
    kind: Literal["key", "well_known", "assistant", "record"]


@with_config(ConfigDict(ser_json_bytes="hex", val_json_bytes="hex"))
@dataclass(frozen=True, kw_only=True)
class Report:
    verdict: Verdict
    p_value: float  # corrected for every key, window and test tried
    key: str | None  # the key that matched, with `found` and `weak`
    spans: list[Span]
    message: bytes | None
    headline: str
    explanation: list[str]  # sentences to show under the headline, in order
    provisional: bool  # keys alone were used, and a check with the assistant may differ
    assistant: str | None  # the model that weighed the tokens
    z_score: float | None
    scored_tokens: int
    edits_survived: int | None
    too_predictable: bool
    # With a default key that has a part held back from sharing: what that part says.
    custody: Literal["confirmed", "cannot_confirm", "inconsistent"] | None
    native_score: dict[str, float]  # what the matching engine's own detector would print
    likeness: Likeness | None  # to a recorded draft: a finding apart from the verdict
    oddities: list[Oddity]
    left_out: list[tuple[int, int]]
    keys: list[KeyResult]  # best first
    not_checked: list[NotChecked]
    tokens: TokenEvidence

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON values, with the message in hexadecimal."""
        fields: dict[str, Any] = _adapter().dump_python(self, mode="json")
        return fields


@cache
def _adapter() -> TypeAdapter[Report]:
    return TypeAdapter(Report)
