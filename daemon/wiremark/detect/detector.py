"""Checking a text against keys."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from threading import Event
from types import EllipsisType

from wiremark import record
from wiremark.detect import assisted
from wiremark.detect.check import MAX_CHARACTERS, Check, refuse_unusable
from wiremark.detect.cleaning import clean
from wiremark.detect.default_assistant import default_assistant, download_failure
from wiremark.detect.findings import Finding, gather, strength
from wiremark.detect.phrases import Phrases, quoted_ranges
from wiremark.detect.report import NotChecked, Oddity, Report
from wiremark.detect.sections import Range, sections, union
from wiremark.detect.verdict import Circumstances, Judgement, judge, report_on
from wiremark.errors import InputError, UnavailableError
from wiremark.keys.key import Key
from wiremark.marks.scheme import Marks
from wiremark.models.tokenizer import return_freed_memory

__all__ = ["MAX_CHARACTERS", "Detector"]

_MOST_ODDITIES = 100_000


class Detector:
    """Checks texts against a set of keys. Making one is cheap, and threads may share one.

    `assistant` is the model that sharpens the test: an id or a folder, None for keys alone, or
    left out for the default, which is fetched in the background and used once it is here.
    """

    def __init__(
        self,
        keys: Iterable[Key],
        assistant: str | EllipsisType | None = ...,
        *,
        use_record: bool = True,
    ) -> None:
        self.keys = _distinct(keys)
        if not self.keys:
            raise InputError("A check needs a key. Make one with Key.new, or import one.")
        self._assistant = assistant
        self._use_record = use_record

    def check(
        self,
        text: str,
        prompt: str | None = None,
        *,
        left_out: Sequence[tuple[int, int]] = (),
        quick: bool = False,
        stop: Event | None = None,
    ) -> Report:
        """Look for these keys' marks.

        `prompt` is the question that the text answers, if known. Nothing within the code-point
        ranges `left_out` counts as evidence; by default those are what the text quotes from the
        prompt. A `quick` check uses keys alone, and its report is provisional if a full check
        might say something else. Once `stop` is set, the check raises `CancelledError`.
        """

        def checkpoint() -> None:
            if stop and stop.is_set():
                raise CancelledError

        refuse_unusable(text)
        if prompt := prompt.strip() if prompt else None:
            refuse_unusable(prompt, "prompt")
        quotable = Phrases(prompt) if prompt and not left_out else None
        model, recalls = self._assistant_name(), self._use_record and record.is_on()
        parts = sections(text)
        findings: dict[int, Finding] = {}
        not_checked: list[NotChecked] = []
        if self._assistant is ... and not model and (failure := download_failure()):
            not_checked.append(NotChecked("assistant", failure, "assistant"))
        oddities: list[Oddity] = []
        excluded: list[Range] = []
        likeness, wants_assistant, predictable = None, False, False
        for number, (start, end) in enumerate(parts):
            section = text[start:end]
            if quotable:
                ranges = [(start + a, start + b) for a, b in quoted_ranges(section, quotable)]
            else:
                ranges = [
                    (max(a, start), min(b, end)) for a, b in left_out if a < end and b > start
                ]
            excluded += ranges
            cleaned = clean(section, start)
            seen = oddities[-1].end if oddities else 0
            oddities += [oddity for oddity in cleaned.oddities if oddity.start >= seen]
            del oddities[_MOST_ODDITIES:]

            check = Check(cleaned, prompt, model, quick, checkpoint)
            gather(findings, check.trials(self.keys, ranges, 1 / len(parts)), len(parts))
            if number == len(parts) // 2 and _judge(findings, check).verdict == "none":
                predictable = check.too_predictable()
            not_checked += check.not_checked
            wants_assistant |= check.wants_assistant

            if recalls and not quick and not likeness:
                try:
                    likeness = _recall(section, start, ranges, checkpoint)
                except UnavailableError as error:
                    not_checked.append(NotChecked("record of drafts", str(error), "record"))

        ranked = sorted(findings.values(), key=strength)
        assistant_failed = any(entry.kind == "assistant" for entry in not_checked)
        circumstances = Circumstances(
            not_checked=list(dict.fromkeys(not_checked)),
            likeness=likeness,
            oddities=oddities,
            left_out=union(excluded) if quotable else list(left_out),
            assistant=model if wants_assistant and not (quick or assistant_failed) else None,
            provisional=quick and (recalls or wants_assistant),
            too_predictable=predictable and judge(ranked, not_checked).verdict == "none",
        )
        return report_on(ranked, circumstances)

    def judge(self, text: str) -> Judgement:
        """The verdict of `check` without the rest of its report."""
        refuse_unusable(text)
        findings: dict[int, Finding] = {}
        for start, end in (parts := sections(text)):
            check = Check(clean(text[start:end], start), None, self._assistant_name())
            gather(findings, check.trials(self.keys, (), 1 / len(parts)), len(parts))
        return _judge(findings, check)

    def warm_up(self) -> None:
        """Load what the first check would otherwise wait for."""
        text = "A wire mark is what the mould leaves in a sheet of paper, seen against the light."
        self.check(text, quick=True)
        check = Check(clean(text), None, self._assistant_name())
        for trial in check.trials(self.keys):
            if isinstance(trial.reading, Marks) and (assistant := check.assistant):
                assisted.weighed_whole(trial, assistant)
        return_freed_memory()

    def _assistant_name(self) -> str | None:
        return default_assistant() if self._assistant is ... else self._assistant


def _judge(findings: dict[int, Finding], check: Check) -> Judgement:
    return judge(sorted(findings.values(), key=strength), check.not_checked)


def _recall(
    section: str, start: int, left_out: Sequence[Range], checkpoint: Callable[[], None]
) -> record.Likeness | None:
    """The record's answer for a section that begins at `start`, in the whole text's offsets."""
    found = record.recall(section, [(a - start, b - start) for a, b in left_out], checkpoint)
    return found and replace(found, start=start + found.start, end=start + found.end)


def _distinct(keys: Iterable[Key]) -> list[Key]:
    """A mark held twice is tried once: as the user's own key if it is, and last as well known."""
    distinct: dict[Hashable, Key] = {}
    for key in sorted(keys, key=lambda key: (key.origin == "well_known", key.origin != "own")):
        distinct.setdefault(key.readings, key)
    return list(distinct.values())
