"""What a check left undone, for commands that say it once above many results."""

from wiremark.detect.report import wording
from wiremark.detect.report.fields import Report


def untried_sentences(report: Report) -> list[str]:
    """Which keys could not be tried, and why, where that bears on the verdict."""
    return _said(report, ("key", "well_known"))


def unavailable_sentences(report: Report) -> list[str]:
    """The same for the assistant and the record of drafts, without which a verdict still holds."""
    return _said(report, ("assistant", "record"))


def _said(report: Report, kinds: tuple[str, ...]) -> list[str]:
    sentences = (wording.not_checked(each) for each in report.not_checked if each.kind in kinds)
    return [sentence for sentence in sentences if sentence in report.explanation]
