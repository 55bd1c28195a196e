"""Checking a text against keys."""

from collections.abc import Iterable, Sequence
from threading import Event
from types import EllipsisType

from wiremark import record
from wiremark.detect import assisted
from wiremark.detect.check import MAX_CHARACTERS, Check
from wiremark.detect.default_assistant import default_assistant
from wiremark.detect.phrases import Phrases
from wiremark.detect.report import NotChecked, Report
from wiremark.detect.verdict import Circumstances, Judgement, judge, report_on
from wiremark.errors import InputError, UnavailableError
from wiremark.keys.key import Key
from wiremark.marks.scheme import Marks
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
        might say something else.
        """
        check = Check(text, prompt, self._assistant_name(), quick)
        if prompt and not left_out:
            phrases = Phrases(text)
            left_out = phrases.ranges_of(phrases.quoting(Phrases(prompt)))
        trials, not_checked = check.trials(self.keys, left_out)
        predictable = judge(trials).verdict == "none" and check.too_predictable()
        recalls, likeness = self._use_record and record.is_on(), None
        if recalls and not quick:
            try:
                likeness = record.recall(text, left_out)
            except UnavailableError as error:
                not_checked.append(NotChecked("record of drafts", str(error), "record"))
        circumstances = Circumstances(
            whole_share=check.shares.whole,
            not_checked=not_checked,
            likeness=likeness,
            oddities=check.cleaned.oddities,
            left_out=list(left_out),
            assistant=check.model if check.wants_assistant and not quick else None,
            provisional=quick and (recalls or check.wants_assistant),
            too_predictable=predictable,
        )
        return report_on(trials, circumstances)

    def judge(self, text: str) -> Judgement:
        """The verdict of `check` without the rest of its report."""
        return judge(Check(text, None, self._assistant_name(), False).trials(self.keys, ())[0])

    def warm_up(self) -> None:
        """Load what the first check would otherwise wait for."""
        text = "A wire mark is what the mould leaves in a sheet of paper, seen against the light."
        self.check(text, quick=True)
        check = Check(text, None, self._assistant_name(), quick=False)
        for trial in check.trials(self.keys, ())[0]:
            if isinstance(trial.reading, Marks) and (assistant := check.assistant):
                assisted.weighed_whole(trial, assistant)
        return_freed_memory()

    def _assistant_name(self) -> str | None:
        return default_assistant() if self._assistant is ... else self._assistant


def _distinct(keys: Iterable[Key]) -> list[Key]:
    """A mark held twice is tried once: as the user's own key if it is, and last as well known."""
    distinct: dict[tuple[str, tuple[str, ...]], Key] = {}
    for key in sorted(keys, key=lambda key: (key.origin == "well_known", key.origin != "own")):
        distinct.setdefault((key.fingerprint, key.tokenizers), key)
    return list(distinct.values())
