"""Checking a text against keys."""

from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from threading import Event
from types import EllipsisType

from wiremark import record
from wiremark.detect import check
from wiremark.detect.assistant import tasks as assisted
from wiremark.detect.assistant.default_assistant import default_assistant, download_failure
from wiremark.detect.assistant.predictability import looks_like_prose, too_predictable
from wiremark.detect.check import MAX_CHARACTERS, Checkpoint, Reading, refuse_unusable
from wiremark.detect.report.fields import NotChecked, Report
from wiremark.detect.sections import Range, section_ranges, within
from wiremark.detect.verdict.judging import Circumstances, Judgement, judge, report_on
from wiremark.errors import InputError, UnavailableError, WiremarkError
from wiremark.keys.key import Key
from wiremark.marks.scheme import TokenValues
from wiremark.models.tokenizer import return_freed_memory

__all__ = ["MAX_CHARACTERS", "Detector"]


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
        reading = check.read(text, self.keys, prompt, left_out, checkpoint)
        undone: list[NotChecked] = []

        model, wanted, used, predictable = self._assistant_name(), False, None, False
        if model:
            tasks = check.plan(reading)
            wanted = bool(tasks) or _may_be_too_predictable(reading)
            if wanted and not quick:
                try:
                    assistant = check.assistants(model, prompt, checkpoint)
                    reading, used = check.weighed_again(reading, tasks, assistant), model
                    if _may_be_too_predictable(reading):
                        section = reading.findings[0].trial.section
                        predictable = too_predictable(assistant(section), section.views[-1])
                except WiremarkError as error:
                    # The tests by keys alone then stand, as they do in a quick check.
                    used = None
                    undone.append(NotChecked("assistant", str(error), "assistant"))
        elif self._assistant is ... and (failure := download_failure()):
            undone.append(NotChecked("assistant", failure, "assistant"))

        recalls, likeness = self._use_record and record.is_on(), None
        if recalls and not quick:
            try:
                likeness = _recall(text, reading.left_out, checkpoint)
            except UnavailableError as error:
                undone.append(NotChecked("record of drafts", str(error), "record"))

        circumstances = Circumstances(
            not_checked=reading.not_checked + undone,
            likeness=likeness,
            oddities=reading.oddities,
            left_out=reading.left_out,
            assistant=used,
            provisional=quick and (wanted or recalls),
            too_predictable=predictable,
        )
        return report_on(reading.findings, circumstances)

    def judge(self, text: str) -> Judgement:
        """The verdict of `check` without the rest of its report."""
        refuse_unusable(text)
        reading = check.read(text, self.keys)
        if model := self._assistant_name():
            with suppress(WiremarkError):
                assistant = check.assistants(model, None)
                reading = check.weighed_again(reading, check.plan(reading), assistant)
        return judge(reading.findings, reading.not_checked)

    def warm_up(self) -> None:
        """Load what the first check would otherwise wait for."""
        text = "A wire mark is what the mould leaves in a sheet of paper, seen against the light."
        self.check(text, prompt=text, quick=True)
        if model := self._assistant_name():
            reading = check.read(text, self.keys)
            trials = (trial for finding in reading.findings for trial in finding.trials)
            tasks = [
                assisted.Task(trial) for trial in trials if isinstance(trial.reading, TokenValues)
            ]
            with suppress(WiremarkError):  # a check will say why
                check.weighed_again(reading, tasks, check.assistants(model, None))
        return_freed_memory()

    def _assistant_name(self) -> str | None:
        return default_assistant() if self._assistant is ... else self._assistant


def _may_be_too_predictable(reading: Reading) -> bool:
    """Whether the verdict is `none`, on a text that may have left its writer little choice."""
    if judge(reading.findings, reading.not_checked).verdict != "none":
        return False
    return not looks_like_prose(reading.findings[0].trial.section.views[-1].text)


def _recall(text: str, left_out: Sequence[Range], checkpoint: Checkpoint) -> record.Likeness | None:
    """The first passage that follows a recorded draft, looked for section by section."""
    for start, end in section_ranges(text):
        excluded = [(a - start, b - start) for a, b in within(left_out, start, end)]
        if found := record.recall(text[start:end], excluded, checkpoint):
            return replace(found, start=start + found.start, end=start + found.end)
    return None


def _distinct(keys: Iterable[Key]) -> list[Key]:
    """A mark held twice is tried once: as the user's own key if it is, and last as well known."""
    distinct: dict[Hashable, Key] = {}
    for key in sorted(keys, key=lambda key: (key.origin == "well_known", key.origin != "own")):
        distinct.setdefault(key.readings, key)
    return list(distinct.values())
