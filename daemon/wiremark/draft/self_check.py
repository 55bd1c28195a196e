"""What a check of a draft gives, in words for its writer.

The check is the full one that any reader would get, with the assistant and with every key in hand.
Fewer keys would overstate a faint mark, and keys alone would miss one that a reader then finds.
"""

from collections.abc import Callable, Iterable

from wiremark.detect.assistant.default_assistant import default_assistant
from wiremark.detect.detector import Detector
from wiremark.detect.report.fields import FOUND, Report
from wiremark.detect.verdict import custody
from wiremark.draft.request import FinishReason, SelfCheck
from wiremark.errors import WiremarkError
from wiremark.keys.key import Key
from wiremark.marks.search import SearchingScheme

CheckingKeys = Callable[[], Iterable[Key]]

_NONE_ADDED = "No watermark was added to this draft."
_CARRIED_OVER = "Words that a draft takes from a marked text keep their mark."
_REMEDIES: dict[FinishReason, str] = {
    "stop": "The model ended before it had made enough free choices of words. Ask for a longer "
    "or more open-ended text, or raise the temperature.",
    "length": "It reached its limit of tokens before the model had made enough free choices of "
    "words. Raise the limit or the temperature.",
    "cancelled": "It was stopped before the model had made enough free choices of words.",
}


def self_check(
    text: str, key: Key | None, reason: FinishReason, checking_keys: CheckingKeys
) -> SelfCheck:
    """`key` marked the draft. A check that fails is told in the note, and never costs the draft."""
    if not text.strip():
        return SelfCheck(None, "This draft is blank, so there is nothing to check.")
    try:
        keys = list(checking_keys())
        if key and not any(held.fingerprint == key.fingerprint for held in keys):
            keys.append(key)
        if not keys:
            return SelfCheck(None, f"{_NONE_ADDED} It was not checked. {_CARRIED_OVER}")
        has_assistant = default_assistant() is not None
        # The record may already hold this very draft, which would only match itself.
        report = Detector(keys, use_record=False).check(text)
        sentences = _of_marked(text, report, key, reason) if key else _of_unmarked(report)
    except (WiremarkError, OSError) as error:
        return SelfCheck(None, f"This draft could not be checked. {error}")
    has_assistant &= all(part.kind != "assistant" for part in report.not_checked)
    if not has_assistant and report.verdict in ("weak", "none"):
        sentences.append("The assistant was not ready, and a check with it may find more.")
    return SelfCheck(report if key or report.key else None, " ".join(sentences))


def _of_unmarked(report: Report) -> list[str]:
    if report.verdict == "found":
        return [_NONE_ADDED, f"But a check finds {_marks_found(report)} in it.", _CARRIED_OVER]
    return [_NONE_ADDED, *_quoted(report)]


def _of_marked(text: str, report: Report, key: Key, reason: FinishReason) -> list[str]:
    others = _marks_found(report, but=key)
    if any(one.fingerprint == key.fingerprint and one.p_value <= FOUND for one in report.keys):
        sentences = [f"The mark in this draft can be found with the key “{key.name}”."]
        if report.custody == "inconsistent":
            sentences.append(custody.SENTENCES[report.custody])
    elif report.verdict == "could_not_check":
        sentences = _quoted(report)
    elif isinstance(key.mark, SearchingScheme):
        # Only a report on this key alone says why it holds no signature.
        alone = Detector([key], assistant=None, use_record=False).check(text)
        sentences = ["This draft is not signed.", alone.explanation[-1]]
    elif not key.mark.exact:
        sentences = [f"The key “{key.name}” cannot give a firm verdict.", *_quoted(report)]
    else:
        subject = f"of the key “{key.name}”" if others else "in this draft"
        sentences = [f"The mark {subject} is too faint to be found.", _REMEDIES[reason]]
    if others:
        sentences += [f"A check finds {others} in this draft.", _CARRIED_OVER]
    return sentences


def _marks_found(report: Report, but: Key | None = None) -> str:
    """Such as "the mark of the key “a” and of the key “b”". Empty if no key was found."""
    found = [
        f"of the key “{result.name}”"
        for result in report.keys
        if result.p_value <= FOUND and not (but and result.fingerprint == but.fingerprint)
    ]
    return f"the mark {' and '.join(dict.fromkeys(found))}" if found else ""


def _quoted(report: Report) -> list[str]:
    reasons = report.explanation if report.verdict == "could_not_check" else []
    return [f"A check of it says “{report.headline}”.", *reasons]
