"""The words of a verdict, written once for the overlay, the app, reports and the command line."""

from collections.abc import Sequence

from wiremark.detect.report.fields import NotChecked, Verdict
from wiremark.keys.key import Key

HEADLINES: dict[Verdict, str] = {
    "found": "Watermark found",
    "weak": "Not enough to conclude",
    "none": "No watermark found",
    "too_short": "Too short to check",
    "could_not_check": "Could not check",
}

FORGED = "Watermark found, but it may be a forgery"

UNREADABLE_MARKS = (
    "The marks of ChatGPT, Claude and Gemini cannot be read without their keys, which are secret."
)
NOT_A_CLEARANCE = "This does not show that a person wrote it."

_WITHOUT_A_MATCH: dict[Verdict, list[str]] = {
    "none": [NOT_A_CLEARANCE, UNREADABLE_MARKS],
    "too_short": [
        "Even a marked text this short could hardly be found, so this says nothing either way. "
        "Check a few paragraphs at once."
    ],
    "could_not_check": ["This text may carry a mark that could not be looked for."],
}


def once_in(p_value: float) -> str:
    """Such as "about once in 40 million": one figure, rounded so as never to overstate."""
    if p_value < 1e-15:
        return "less than once in a thousand trillion"
    digits = str(int(1 / p_value))
    count = int(digits[0].ljust(len(digits), "0"))
    for size, word in ((10**12, "trillion"), (10**9, "billion"), (10**6, "million")):
        if count >= size:
            return f"about once in {count // size:,} {word}"
    return f"about once in {count:,}"


def explain(verdict: Verdict, p_value: float, key: Key | None) -> list[str]:
    """What a verdict means. `key` is the one that matched, if any did."""
    if key is None:
        return list(_WITHOUT_A_MATCH[verdict])
    rarity = f"Unmarked text scores this high {once_in(p_value)} checks."
    if verdict == "found":
        return [
            f"It matches {_whose(key)}.",
            rarity,
            key.makers,
            "A mark does not show who put the text here, or why.",
        ]
    return [
        f"There is a faint match with {_whose(key)}.",
        rarity,
        "That happens by chance too often to hold against anyone. More text may settle it.",
        *([key.makers] if key.published else []),
    ]


def not_checked(entry: NotChecked) -> str:
    """What was left undone, with the cause and the fix."""
    undone = {
        "key": f"The key “{entry.name}” could not be tried.",
        "well_known": f"{entry.name} could not be tried.",
        "assistant": "The model that sharpens a check could not be used, so a faint mark may have "
        "been missed.",
        "record": "Your record of drafts could not be searched.",
    }
    reason = entry.reason.removeprefix(f"The key {entry.name!r} cannot be opened. ")
    return f"{undone[entry.kind]} {reason}"


def remarks(
    *,
    other_keys: Sequence[Key],
    unplaced: bool,
    shortened: bool,
    capped: bool,
    edits_survived: int | None,
    too_predictable: bool,
) -> list[str]:
    """What else a reader should know, where it applies."""
    sentences = [f"It also matches {_whose(key)}." for key in other_keys]
    if unplaced:
        sentences.append(
            "The mark is somewhere in this text, but no passage bears it firmly enough to be "
            "highlighted. Do not take all of the text to be marked."
        )
    if shortened:
        sentences.append(
            "Words that are quoted or shared were left out, and too few of the writer's own remain."
        )
    if capped:
        sentences.append(
            "This key's error rate is not known well enough for a firm verdict, however strong "
            "the match."
        )
    if edits_survived:
        edits = "edit" if edits_survived == 1 else f"{edits_survived:,} edits"
        sentences.append(
            f"It would still be found after the {edits} most harmful to the mark, each of a word "
            "or part of one."
        )
    if too_predictable:
        sentences.append(
            "This text is so predictable, as sums, code and lists are, that it could hardly have "
            "carried a mark."
        )
    return sentences


def _whose(key: Key) -> str:
    if key.origin == "own":
        return f"your key “{key.name}”"
    if key.origin == "well_known":
        return f"the well-known key “{key.name}”"
    return f"the key “{key.name}”" + (f", issued by {key.issuer}" if key.issuer else "")
