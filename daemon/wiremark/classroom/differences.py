"""How a check that was redone differs from its record, in sentences for whoever hears an appeal."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wiremark.classroom import signed
from wiremark.classroom.signed import CheckRecord, UntriedKey
from wiremark.classroom.wording import counted
from wiremark.detect.method import METHOD
from wiremark.detect.report import KeyResult, Report, Span
from wiremark.detect.wording import not_checked
from wiremark.keys import key_file
from wiremark.keys.key import Key

# The assistant's arithmetic varies a little with the processor, so smaller differences are passed
# over: a factor in the p-value, a share of its exponent, and a share of the highlighted text.
_P_FACTOR, _P_EXPONENT = 2, 0.05
_HIGHLIGHTED_SHARE = 0.1


def in_result(check: CheckRecord, report: Report, then: str, now: str) -> list[str]:
    """`then` is the text that the report checked, and `now` the text just read from the file."""
    changes = []
    if (words := _words_changed(then, now)) != (0, 0):
        changes.append(
            f"The text read from this file lacks {counted(words[0], 'word')} of the report's, and "
            f"has {words[1]:,} more. Files are read differently now, but an edited file would look "
            "the same, so make sure that this is the one that was handed in."
        )
    if report.headline != check.headline:
        changes.append(f"The result was “{check.headline}”, and is now “{report.headline}”.")
    if check.key and report.key and _matched(check).isdisjoint(_matched(report)):
        changes.append(f"The key that matched was “{check.key}”, and is now “{report.key}”.")
    if (check.key or report.key) and _far_apart(check.p_value, report.p_value):
        changes.append(f"The p-value was {check.p_value:.2g}, and is now {report.p_value:.2g}.")
    if _highlights_moved(check.spans, report.spans, max(len(then), len(now))):
        changes.append(f"Highlighted then: {_listed(check.spans)}. Now: {_listed(report.spans)}.")
    left_out = [sum(end - start for start, end in each.left_out) for each in (check, report)]
    if then == now and left_out[0] != left_out[1]:
        changes.append(f"Characters left out then: {left_out[0]:,}. Now: {left_out[1]:,}.")
    return changes


def in_conditions(
    check: CheckRecord, report: Report, method: int, keys: Sequence[Key]
) -> list[str]:
    """Every honest reason why the result could differ. `keys` are those that were used now."""
    causes = []
    if method != METHOD:
        causes.append(f"The report was made by method {method}, and this is method {METHOD}.")
    tried = {key.fingerprint for key in report.keys}
    if missing := [key.name for key in check.keys if key.fingerprint not in tried]:
        causes.append(f"Keys tried then, but not here: {', '.join(dict.fromkeys(missing))}.")
    if added := [each.name for each in check.untried if any(is_same(each, key) for key in keys)]:
        causes.append(f"Keys that could not be tried then, but are held here: {', '.join(added)}.")
    if method == METHOD:
        causes += _in_setup(check, report, keys)
    origins = {key.fingerprint: key.origin for key in check.keys}
    for key in keys:
        is_other_part = (origins.get(key.fingerprint) == "own") != (key.origin == "own")
        if is_other_part and key.fingerprint in tried and key_file.holds(key) != "whole key":
            causes.append(
                f"Only the owner of the key “{key.name}” has all of it, and that is "
                f"{'you' if key.origin == 'own' else 'the signer'}. The shared part alone gives "
                "another p-value, and cannot tell a forgery."
            )
    return causes


def _in_setup(check: CheckRecord, report: Report, keys: Sequence[Key]) -> list[str]:
    """What one computer can try and another cannot, though both hold the same keys."""
    names, now = {key.fingerprint: key.name for key in keys}, signed.readings(keys, report)
    causes = [
        f"The key “{names[key]}” was read in {counted(then, 'way')} then, and in {now[key]} now: "
        "one for each of its vocabularies and devices."
        for key, then in check.readings.items()
        if now.get(key, then) != then
    ]
    if set(check.well_known_untried) != set(signed.well_known_untried(report)):
        causes.append("The well-known keys could be tried on other models' tokens then than now.")
    return causes + [not_checked(each) for each in report.not_checked if each.kind == "assistant"]


def is_same(recorded: KeyResult | UntriedKey, key: Key) -> bool:
    """A version 1 report knows a key that it could not try only by its name."""
    if recorded.fingerprint is None:
        return recorded.name == key.name
    return recorded.fingerprint == key.fingerprint


def _matched(result: CheckRecord | Report) -> set[str]:
    """Fingerprints, since two people may hold one key under different names."""
    return {key.fingerprint for key in result.keys if key.name == result.key}


def _far_apart(then: float, now: float) -> bool:
    logs = [math.log(max(p_value, 1e-300)) for p_value in (then, now)]
    return abs(logs[0] - logs[1]) > math.log(_P_FACTOR) - _P_EXPONENT * max(logs)


def _words_changed(then: str, now: str) -> tuple[int, int]:
    old, new = Counter(then.split()), Counter(now.split())
    return (old - new).total(), (new - old).total()


def _highlights_moved(then: Sequence[Span], now: Sequence[Span], length: int) -> bool:
    covered = np.zeros((2, length), np.bool_)
    for row, spans in zip(covered, (then, now), strict=True):
        for span in spans:
            row[span.start : span.end] = True
    return bool((covered[0] ^ covered[1]).sum() > _HIGHLIGHTED_SHARE * covered[0].sum())


def _listed(spans: Sequence[Span]) -> str:
    ranges = ", ".join(f"{span.start + 1:,} to {span.end:,}" for span in spans)
    return f"characters {ranges}" if spans else "nothing"
