"""One text, or one section of a very long one, on its way from cleaning to weighed trials."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

from wiremark.detect import assisted
from wiremark.detect.assistant import Assistant
from wiremark.detect.cleaning import Cleaned
from wiremark.detect.evidence import LONG_TEXT, SHORT_TEXT
from wiremark.detect.predictability import looks_like_prose, too_predictable
from wiremark.detect.report import NotChecked
from wiremark.detect.trials import Trial, run_trials
from wiremark.detect.view import View
from wiremark.errors import InputError, WiremarkError
from wiremark.keys.key import Key
from wiremark.marks.scheme import Foresight, Tokens

MAX_CHARACTERS = 5_000_000
# Up to here the assistant reads all of a text, and beyond it only around likely passages. It is
# in bytes of UTF-8, because a letter of another script costs the assistant a token or more.
_SHORT_BYTES = 9000
_MOST_SEARCHES = 2
_BEYOND_DOUBT = math.log(1e-20)


class Check:
    """The assistant is loaded when first wanted. A `quick` check only notes that it was wanted."""

    def __init__(
        self,
        cleaned: Cleaned,
        prompt: str | None,
        model: str | None,
        quick: bool = False,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> None:
        self._views, self._view = cleaned.views, cleaned.views[-1]
        self._prompt, self._model = prompt, model
        self._quick, self._checkpoint = quick, checkpoint
        self._short = len(self._view.text.encode()) <= _SHORT_BYTES
        self._shares = SHORT_TEXT if self._short else LONG_TEXT
        self.wants_assistant = False
        self.not_checked: list[NotChecked] = []

    @cached_property
    def assistant(self) -> Assistant | None:
        self.wants_assistant = self._model is not None
        if self._model is None or self._quick:
            return None
        try:
            from wiremark.models.model import load_model

            model = load_model(self._model)
        except WiremarkError as error:
            # The tests by keys alone then stand, and are as valid as they are in a quick check.
            self.not_checked.append(NotChecked("assistant", str(error), "assistant"))
            return None
        return Assistant(model, self._view, self._prompt, self._checkpoint)

    def trials(
        self, keys: Sequence[Key], left_out: Sequence[tuple[int, int]] = (), budget: float = 1.0
    ) -> list[Trial]:
        trials, not_checked = run_trials(
            keys, self._views, left_out, self._shares, self._foresee, self._checkpoint, budget
        )
        self.not_checked += not_checked
        if self._model is None:
            return trials
        if self._short:
            return [self._weighed_again(trial) for trial in trials]
        return self._searched_again(trials)

    def too_predictable(self) -> bool:
        if self._model is None or looks_like_prose(self._view.text) or not self.assistant:
            return False
        middle = self._view.as_given([len(self._view.text) // 2])
        return too_predictable(self.assistant, int(middle[0]))

    def _foresee(self, view: View, tokens: Tokens) -> Foresight | None:
        if not (self._short and self.assistant):
            return None
        self.assistant.read_all()
        return self.assistant.foresight(view, tokens)

    def _weighed_again(self, trial: Trial) -> Trial:
        hopeful = assisted.hopeful_as_a_whole(trial) or assisted.hopeful_ranges(trial)
        if hopeful and self.assistant:
            return assisted.weighed_whole(trial, self.assistant)
        return trial

    def _searched_again(self, trials: list[Trial]) -> list[Trial]:
        trials.sort(key=lambda trial: trial.evidence.log_p - trial.log_threshold)
        searches = 0
        for place, trial in enumerate(trials):
            if searches == _MOST_SEARCHES or trial.log_p <= _BEYOND_DOUBT:
                continue
            if (ranges := assisted.hopeful_ranges(trial)) and self.assistant:
                trials[place] = assisted.searched_within(trial, self.assistant, ranges)
                searches += 1
        return trials


def refuse_unusable(text: str, role: str = "text") -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The {role} is over {MAX_CHARACTERS:,} characters. Check it in parts.")
    if not text or text.isspace():
        raise InputError("There is no text to check. Select or paste some first.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The {role} holds half of a character (a lone surrogate) at position {error.start}. "
            "Copy it again, whole."
        ) from None
