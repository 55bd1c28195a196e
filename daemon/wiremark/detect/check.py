"""One text on its way from cleaning to weighed trials."""

import math
from collections.abc import Sequence
from functools import cached_property

from wiremark.detect import assisted
from wiremark.detect.assistant import Assistant
from wiremark.detect.cleaning import clean
from wiremark.detect.evidence import LONG_TEXT, SHORT_TEXT
from wiremark.detect.predictability import looks_like_prose, too_predictable
from wiremark.detect.report import NotChecked
from wiremark.detect.trials import Trial, run_trials
from wiremark.detect.view import View
from wiremark.errors import InputError
from wiremark.keys.key import Key
from wiremark.marks.scheme import Foresight, Outcome, Tokens

MAX_CHARACTERS = 5_000_000
# Up to here the assistant reads all of a text, and beyond it only around likely passages.
_SHORT_CHARACTERS = 9000
_MOST_SEARCHES = 2
_BEYOND_DOUBT = math.log(1e-20)


class Check:
    """The assistant is loaded when first wanted. A `quick` check only notes that it was wanted."""

    def __init__(self, text: str, prompt: str | None, model: str | None, quick: bool) -> None:
        refuse_unusable(text)
        self.cleaned, self.model, self.wants_assistant = clean(text), model, False
        self._view, self._quick = self.cleaned.views[-1], quick
        self._prompt = prompt.strip() if prompt else None
        if self._prompt:
            refuse_unusable(self._prompt, "prompt")
        self._short = len(self._view.text) <= _SHORT_CHARACTERS
        self.shares = SHORT_TEXT if self._short else LONG_TEXT

    @cached_property
    def assistant(self) -> Assistant | None:
        self.wants_assistant = self.model is not None
        if self.model is None or self._quick:
            return None
        from wiremark.models.model import load_model

        return Assistant(load_model(self.model), self._view, self._prompt)

    def trials(
        self, keys: Sequence[Key], left_out: Sequence[tuple[int, int]]
    ) -> tuple[list[Trial], list[NotChecked]]:
        foresee = self._foresee if self._short and self.model and not self._quick else None
        trials, not_checked = run_trials(keys, self.cleaned.views, left_out, self.shares, foresee)
        if self.model is None:
            return trials, not_checked
        if self._short:
            return [self._weighed_again(trial) for trial in trials], not_checked
        return self._searched_again(trials), not_checked

    def too_predictable(self) -> bool:
        if self.model is None or looks_like_prose(self._view.text) or not self.assistant:
            return False
        return too_predictable(self.assistant, int(self._view.as_given([len(self._view.text)])[0]))

    def _foresee(self, view: View, tokens: Tokens) -> Foresight:
        assert self.assistant
        self.assistant.read_all()
        return self.assistant.foresight(view, tokens)

    def _weighed_again(self, trial: Trial) -> Trial:
        if isinstance(trial.reading, Outcome):
            self.wants_assistant |= trial.key.mark.uses_assistant
        elif (
            assisted.hopeful_as_a_whole(trial) or assisted.hopeful_ranges(trial)
        ) and self.assistant:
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
