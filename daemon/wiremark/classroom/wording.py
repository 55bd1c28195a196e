"""What is said about a class, written once for the page, the reports and the command line."""

from wiremark.detect.report.fields import FOUND, WEAK
from wiremark.detect.report.wording import HEADLINES, UNREADABLE_MARKS, counted, once_in

NOT_CHECKED = "Not checked"
CANCELLED = "The check stopped before it finished this file. Check the class again."
CLEARS_NOBODY = f"“{HEADLINES['none']}” clears nobody."
NO_CLEARANCE = f"{CLEARS_NOBODY} {UNREADABLE_MARKS}"
CLASS_FINDING = "Much of the class shares marked text"
HAS_SHARED_MARK = "Has the marked text that many share."
IN_CLASS_FINDING = (
    "Some of the shared text carries a watermark. That is a finding about the class, not about "
    "this student."
)


def class_odds(checks: int) -> list[str]:
    """How often a class of this size has a false result. The union bound needs no independence."""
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
    kinds = {"from the assignment": from_assignment, "that much of the class shares": shared}
    parts = [f"{counted(words, 'word')} {kind}" for kind, words in kinds.items() if words]
    return [f"Left out, and not counted: {' and '.join(parts)}."] if parts else []


def also_handed_in(others: int) -> str:
    return (
        f"The marked text is also in the work of {counted(others, 'other student')}, so it may "
        "have a common source."
    )
