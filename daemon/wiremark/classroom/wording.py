"""What is said about a class, written once for the page, the reports and the command line."""

from wiremark.detect.report.fields import FOUND, WEAK
from wiremark.detect.report.wording import HEADLINES, UNREADABLE_MARKS, once_in

NOT_CHECKED = "Not checked"
CANCELLED = "The check stopped before it finished this file. Check the class again."
NO_CLEARANCE = f"“{HEADLINES['none']}” clears nobody. {UNREADABLE_MARKS}"
CLASS_FINDING = "Much of the class shares marked text"
IN_CLASS_FINDING = (
    "Some of the shared text carries a watermark. That is a finding about the class, not about "
    "this student."
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def class_odds(checks: int) -> list[str]:
    """By the union bound, which holds however alike the essays are."""
    if not checks:
        return []
    weak = f"{once_in(checks * WEAK)} classes" if checks * WEAK <= 0.5 else "in most classes"
    return [
        f"With {counted(checks, 'text')} checked, a false “{HEADLINES['found']}” turns up "
        f"{once_in(checks * FOUND)} classes, at most.",
        f"“{HEADLINES['weak']}” turns up by chance {weak} of this size, so it is never a reason "
        "to accuse.",
    ]


def class_finding(students: int) -> str:
    return (
        f"It is in the work of {counted(students, 'student')}, and was not counted against any of "
        "them. It may come from a handout or a source that you set, or it may have been passed "
        "around. Find out where it came from before you ask anyone about it."
    )


def left_out(from_assignment: int, shared: int) -> list[str]:
    parts = [
        f"{counted(words, 'word')} {kind}"
        for words, kind in (
            (from_assignment, "from the assignment"),
            (shared, "that much of the class shares"),
        )
        if words
    ]
    return [f"Left out, and not counted: {' and '.join(parts)}."] if parts else []


def also_handed_in(others: int) -> str:
    return (
        f"The marked text is also in the work of {counted(others, 'other student')}, so it may "
        "have a common source."
    )
