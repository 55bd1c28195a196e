"""Whether a draft's own mark can be found, in words for its writer."""

from wiremark.detect.detector import Detector
from wiremark.detect.report import Report
from wiremark.draft.request import FinishReason
from wiremark.keys.key import Key
from wiremark.marks.search import SearchingScheme

_REMEDIES: dict[FinishReason, str] = {
    "stop": "The model ended before it had made enough free choices of words. Ask for a longer "
    "or more open-ended text, or raise the temperature.",
    "length": "It reached its limit of tokens before the model had made enough free choices of "
    "words. Raise the limit or the temperature.",
    "cancelled": "It was stopped before the model had made enough free choices of words.",
}


def self_check(text: str, key: Key | None, reason: FinishReason) -> tuple[Report | None, str]:
    """Keys alone are used, as anyone who holds the key could."""
    if key is None:
        return None, "This draft carries no watermark."
    report = Detector([key], assistant=None, use_record=False).check(text) if text.strip() else None
    if report and report.verdict == "found":
        return report, f"The mark in this draft can be found with the key “{key.name}”."
    if report and isinstance(key.mark, SearchingScheme):
        return report, f"This draft is not signed. {report.explanation[-1]}"
    return report, f"The mark in this draft is too faint to be found. {_REMEDIES[reason]}"
