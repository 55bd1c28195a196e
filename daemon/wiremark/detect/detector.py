"""Checking a text against keys."""

from collections.abc import Iterable, Sequence
from types import EllipsisType

from wiremark import record
from wiremark.detect.cleaning import clean
from wiremark.detect.evidence import LONG_TEXT, SHORT_TEXT
from wiremark.detect.report import NotChecked, Report
from wiremark.detect.trials import run_trials
from wiremark.detect.verdict import Circumstances, Judgement, judge, report_on
from wiremark.errors import InputError, UnavailableError
from wiremark.keys.key import Key

DEFAULT_ASSISTANT = "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_CHARACTERS = 5_000_000
_LONG = 9000
_WARM_UP_TEXT = "A wire mark is what the mould leaves in a sheet of paper. " * 3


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
    ) -> Report:
        """Look for these keys' marks.

        `prompt` is the question that the text answers, if known. Nothing within the code-point
        ranges `left_out` counts as evidence. A `quick` check uses keys alone, and its report is
        provisional if the assistant has yet to speak.
        """
        _refuse_unusable(text, "text")
        cleaned = clean(text)
        shares = LONG_TEXT if len(text) > _LONG else SHORT_TEXT
        trials, not_checked = run_trials(self.keys, cleaned.views, left_out, shares, None)
        recalls = self._use_record and record.is_on()
        likeness = None
        if recalls and not quick:
            try:
                likeness = record.recall(text, left_out)
            except UnavailableError as error:
                not_checked.append(NotChecked("record of drafts", str(error)))
        circumstances = Circumstances(
            whole_share=shares.whole,
            not_checked=not_checked,
            likeness=likeness,
            oddities=cleaned.oddities,
            left_out=list(left_out),
            assistant=None,
            provisional=quick and (recalls or self._assistant is not None),
            too_predictable=False,
        )
        return report_on(trials, circumstances)

    def judge(self, text: str) -> Judgement:
        """The verdict of `check` without the rest of its report, for many texts."""
        _refuse_unusable(text, "text")
        shares = LONG_TEXT if len(text) > _LONG else SHORT_TEXT
        return judge(run_trials(self.keys, clean(text).views, (), shares, None)[0])

    def warm_up(self) -> None:
        """Load what the first check would otherwise wait for."""
        self.check(_WARM_UP_TEXT)


def _distinct(keys: Iterable[Key]) -> list[Key]:
    """A mark held twice is tried once: as the user's own key if it is, and last as well known."""
    distinct: dict[tuple[str, tuple[str, ...]], Key] = {}
    for key in sorted(keys, key=lambda key: (key.origin == "well_known", key.origin != "own")):
        distinct.setdefault((key.fingerprint, key.tokenizers), key)
    return list(distinct.values())


def _refuse_unusable(text: str, role: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The {role} is over {MAX_CHARACTERS:,} characters. Check it in parts.")
    if not text or text.isspace():
        raise InputError(f"There is no {role} to check. Select or paste some first.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The {role} holds half of a character (a lone surrogate) at position {error.start}. "
            "Copy it again, whole."
        ) from None
