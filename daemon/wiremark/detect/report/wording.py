"""Every sentence about a check's result. The report carries them, and interfaces lay them out.

Two things speak for themselves, and `with_words` places what they say: a scheme has notes on its
own findings, and a key says who could have made its mark. What is said about a whole class is in
`classroom/wording.py`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from wiremark import record
from wiremark.detect.report.fields import (
    FOUND,
    Aside,
    CustodyFinding,
    Likeness,
    NotChecked,
    Report,
    Verdict,
)
from wiremark.keys.key import Key

HEADLINES: dict[Verdict, str] = {
    "found": "Watermark found",
    "weak": "Not enough to conclude",
    "none": "No watermark found",
    "too_short": "Too short to check",
    "could_not_check": "Could not check",
}
FORGED = "Watermark found, but it may be a forgery"

# Fixed words that no report carries. Pages read them from `shared/wording.js`, which is generated.
LABELS = {
    "could_not_check": HEADLINES["could_not_check"],
    "first_look": "First look",
    "provisional": "First look, with keys alone. A closer check follows, and may differ.",
    "limits": "Limits of this check",
    "unplaced": "Cannot be placed",
    "untried": "Could not be tried",
}

UNREADABLE_MARKS = (
    "The marks of ChatGPT, Claude and Gemini cannot be read without their keys, which are secret."
)
NOT_A_CLEARANCE = "This does not show that a person wrote it."
KEY_UNTRIED = "A key could not be tried."

_WITHOUT_A_MATCH: dict[Verdict, list[str]] = {
    "none": [NOT_A_CLEARANCE, UNREADABLE_MARKS],
    "too_short": [
        "Even a marked text this short could hardly be found, so this says nothing either way. "
        "Check a few paragraphs at once."
    ],
    "could_not_check": ["This text may carry a mark that could not be looked for."],
}
_CUSTODY: dict[CustodyFinding, str] = {
    "confirmed": "The part of the key that is never shared confirms it: at least some of this text "
    "was drafted with the whole key. A forgery passes that test less than once in a million.",
    "cannot_confirm": "If you have shared this key, note that the part you keep back cannot "
    "confirm the mark. That is usual with a short or edited text.",
    "inconsistent": "This is inconsistent with a real draft: it bears the shared part of the key "
    "without the part held back, as a forgery would. A real draft looks like this less than once "
    "in 1,000 checks.",
}
_ODDITIES = {
    "hidden": "hidden characters",
    "look_alike": "look-alike letters from another alphabet",
}
# A report lists only the first of very many oddities, so a large count is given as a lower bound.
_MOST_ODDITIES_COUNTED_EXACTLY = 1000

# The guidance on a student's signed report.
CAN_SHOW = (
    "Some AI writing tools choose words in a pattern set by a secret key. This check looks for the "
    "patterns of the keys listed at the end, and for nothing else. It does not judge style, so "
    "plain, formal or second-language writing is no more likely to match."
)
CANNOT_SHOW = [
    "Who put a marked passage in the work, or whether that broke a rule.",
    "That unmarked text was written by a person. Most AI tools leave no mark that can be read.",
    "Exactly where a passage starts and ends. Its edges are estimates.",
]
QUESTIONS = [
    "How was this piece written? Are there notes, drafts or a version history?",
    "Is the marked passage a quotation, or from a handout, a classmate or a shared document?",
    "Was a tool used to translate, dictate or correct it, and was that tool allowed?",
    "Can the student explain the marked passage in their own words?",
    "Who else holds the key, and could anyone else have changed the file?",
    "Did the key exist before the work was written? The odds hold only if it did.",
]
NO_QUESTIONS = (
    "This report is no reason to question the student. If something else is, ask how the piece was "
    "written, and whether there are notes, drafts or a version history."
)

# What a writer is told about their own draft.
DRAFT_IS_BLANK = "This draft is blank, so there is nothing to check."
DRAFT_CHECK_FAILED = "This draft could not be checked."
_NONE_ADDED = "No watermark was added to this draft."
_CARRIED_OVER = "Words that a draft takes from a marked text keep their mark."
DRAFT_WITHOUT_KEYS = f"{_NONE_ADDED} It was not checked. {_CARRIED_OVER}"
_REMEDIES_BY_FINISH_REASON = {
    "stop": "The model ended before it had made enough free choices of words. Ask for a longer "
    "or more open-ended text, or raise the temperature.",
    "length": "It reached its limit of tokens before the model had made enough free choices of "
    "words. Raise the limit or the temperature.",
    "cancelled": "It was stopped before the model had made enough free choices of words.",
}


def with_words(
    report: Report,
    *,
    matched: Sequence[Key] = (),
    scheme_notes: Sequence[str] = (),
    capped: bool = False,
    draft_match: record.DraftMatch | None = None,
) -> Report:
    """The report with its headline, explanation, asides and likeness filled in.

    `matched` holds the keys that matched, strongest first. `capped` is true if the strongest key
    can never give a firm verdict. `draft_match` is the recorded draft that the text follows.
    """
    explanation = [
        *_meaning(report, matched),
        *_remarks(report, capped),
        *scheme_notes,
        *(not_checked(entry) for entry in report.not_checked if _bears_on_verdict(entry, report)),
    ]
    return replace(
        report,
        headline=FORGED if report.custody == "inconsistent" else HEADLINES[report.verdict],
        explanation=explanation,
        asides=list(_asides(report)),
        likeness=_likeness(draft_match) if draft_match else None,
    )


def _meaning(report: Report, matched: Sequence[Key]) -> list[str]:
    if not matched:
        return _WITHOUT_A_MATCH[report.verdict]
    key, *others = matched
    rarity = f"Unmarked text scores this high {once_in(report.p_value)} checks."
    if report.verdict == "found":
        sentences = [
            f"It matches {_whose(key)}.",
            rarity,
            key.makers,
            "A mark does not show who put the text here, or why.",
        ]
    else:
        sentences = [
            f"There is a faint match with {_whose(key)}.",
            rarity,
            "That happens by chance too often to hold against anyone. More text may settle it.",
            *([key.makers] if key.published else []),
        ]
    return sentences + [f"It also matches {_whose(other)}." for other in others]


def _remarks(report: Report, capped: bool) -> Iterator[str]:
    if report.verdict == "found" and not any(span.key == report.key for span in report.spans):
        yield (
            "The mark is somewhere in this text, but no passage bears it firmly enough to be "
            "highlighted. Do not take all of the text to be marked."
        )
    if report.verdict == "too_short" and report.left_out:
        yield (
            "Words that are quoted or shared were left out, and too few of the writer's own remain."
        )
    if report.verdict == "weak" and capped:
        yield (
            "This key's error rate is not known well enough for a firm verdict, however strong "
            "the match."
        )
    if report.edits_survived:
        edits = "edit" if report.edits_survived == 1 else f"{report.edits_survived:,} edits"
        yield (
            f"It would still be found after the {edits} most harmful to the mark, each of a word "
            "or part of one."
        )
    if report.too_predictable:
        yield (
            "This text is so predictable, as sums, code and lists are, that it could hardly have "
            "carried a mark."
        )
    if report.custody:
        yield _CUSTODY[report.custody]


def _bears_on_verdict(entry: NotChecked, report: Report) -> bool:
    """Whether something left undone belongs in the explanation, and not only in the details."""
    if entry.kind == "well_known":
        # The user did not ask for these keys, so they matter only if there were no others.
        return not report.keys and all(other.kind != "key" for other in report.not_checked)
    return entry.kind != "assistant" or report.verdict != "found"


def _asides(report: Report) -> Iterator[Aside]:
    counts = Counter[str](oddity.kind for oddity in report.oddities)
    bound = "at least " if counts.total() > _MOST_ODDITIES_COUNTED_EXACTLY else ""
    for kind, what in _ODDITIES.items():
        if counts[kind]:
            yield Aside(
                "oddities",
                f"Separately, the text has {what} in {bound}{counted(counts[kind], 'place')}. "
                "That is not a watermark, and can come from ordinary copying and pasting.",
            )
    if report.left_out:
        passages = counted(len(report.left_out), "passage")
        yield Aside("left_out", f"Left out, and not counted against anyone: {passages}.")


def _likeness(match: record.DraftMatch) -> Likeness:
    explanation = (
        f"A passage says the same things, in the same order, as recorded draft {match.draft} "
        f"of {match.drafted.astimezone():%Y-%m-%d}. One may be a copy or paraphrase of the other, "
        "or both may follow one source. This is not a watermark, and is no part of the verdict."
    )
    headline = "Resembles one of your drafts"
    return Likeness(**asdict(match), headline=headline, explanation=explanation)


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


def untried_sentences(report: Report) -> list[str]:
    """The sentences of the explanation that say which keys could not be tried, and why."""
    return _explained(report, "key", "well_known")


def unavailable_sentences(report: Report) -> list[str]:
    """The same for the assistant and the record of drafts, without which a verdict still holds."""
    return _explained(report, "assistant", "record")


def _explained(report: Report, *kinds: str) -> list[str]:
    entries = (entry for entry in report.not_checked if entry.kind in kinds)
    return [not_checked(entry) for entry in entries if _bears_on_verdict(entry, report)]


def draft_note(
    report: Report, key: Key | None, finish_reason: str, unsigned: str | None, has_assistant: bool
) -> str:
    """What the check of a draft means for its writer.

    `key` marked the draft. `unsigned` is a signature scheme's reason for finding no signature.
    """
    if key:
        sentences = _of_marked_draft(report, key, finish_reason, unsigned)
    elif report.verdict == "found":
        sentences = [_NONE_ADDED, f"But a check finds {_marks_found(report)} in it.", _CARRIED_OVER]
    else:
        sentences = [_NONE_ADDED, *_quoted(report)]
    if not has_assistant and report.verdict in ("weak", "none"):
        sentences.append("The assistant was not ready, and a check with it may find more.")
    return " ".join(sentences)


def _of_marked_draft(
    report: Report, key: Key, finish_reason: str, unsigned: str | None
) -> list[str]:
    others = _marks_found(report, but=key)
    if report.finds(key.fingerprint):
        sentences = [f"The mark in this draft can be found with the key “{key.name}”."]
        if report.custody == "inconsistent":
            sentences.append(_CUSTODY[report.custody])
    elif report.verdict == "could_not_check":
        sentences = _quoted(report)
    elif unsigned:
        sentences = ["This draft is not signed.", unsigned]
    elif not key.mark.exact:
        sentences = [f"The key “{key.name}” cannot give a firm verdict.", *_quoted(report)]
    else:
        subject = f"of the key “{key.name}”" if others else "in this draft"
        remedy = _REMEDIES_BY_FINISH_REASON[finish_reason]
        sentences = [f"The mark {subject} is too faint to be found.", remedy]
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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _whose(key: Key) -> str:
    if key.origin == "own":
        return f"your key “{key.name}”"
    if key.origin == "well_known":
        return f"the well-known key “{key.name}”"
    return f"the key “{key.name}”" + (f", issued by {key.issuer}" if key.issuer else "")
