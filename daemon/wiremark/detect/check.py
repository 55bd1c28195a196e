"""A check, from a text to what each key showed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from wiremark.detect.assistant import tasks as assisted
from wiremark.detect.assistant.estimates import Assistant
from wiremark.detect.report.fields import NotChecked
from wiremark.detect.sections import Range, Section, section_ranges, union, within
from wiremark.detect.trials import run_trials
from wiremark.detect.verdict.findings import Finding, gather, ranked
from wiremark.errors import InputError
from wiremark.keys.key import Key
from wiremark.text.cleaning import Oddity, clean
from wiremark.text.phrases import Phrases, quoted_ranges

MAX_CHARACTERS = 5_000_000
_MOST_ODDITIES = 100_000

# Called between short steps of work. It stops the check by raising.
Checkpoint = Callable[[], None]
# The assistant's reading of a section.
Assistants = Callable[[Section], Assistant]


@dataclass(frozen=True)
class Reading:
    """A text under every key."""

    findings: list[Finding]  # strongest first
    not_checked: list[NotChecked]
    oddities: list[Oddity]
    left_out: list[Range]


def read(
    text: str,
    keys: Sequence[Key],
    prompt: str | None = None,
    left_out: Sequence[Range] = (),
    checkpoint: Checkpoint = lambda: None,
) -> Reading:
    """By keys alone. Unless `left_out` is given, what the text quotes from `prompt` is left out."""
    quotable = Phrases(prompt) if prompt and not left_out else None
    ranges = section_ranges(text)
    findings: dict[int, Finding] = {}
    not_checked: list[NotChecked] = []
    oddities: list[Oddity] = []
    quoted: list[Range] = []
    for start, end in ranges:
        if quotable:
            excluded = [(start + a, start + b) for a, b in quoted_ranges(text[start:end], quotable)]
            quoted += excluded
        else:
            excluded = within(left_out, start, end)
        cleaned = clean(text[start:end], start)
        listed_to = oddities[-1].end if oddities else 0
        oddities += [oddity for oddity in cleaned.oddities if oddity.start >= listed_to]
        del oddities[_MOST_ODDITIES:]
        section = Section(cleaned.views, excluded, budget=1 / len(ranges))
        trials, untried = run_trials(keys, section, checkpoint)
        gather(findings, trials, len(ranges))
        not_checked += [entry for entry in untried if entry not in not_checked]
    return Reading(ranked(findings.values()), not_checked, oddities, [*left_out, *union(quoted)])


def plan(reading: Reading) -> list[assisted.Task]:
    return assisted.plan([trial for finding in reading.findings for trial in finding.trials])


def assistants(model: str, prompt: str | None, checkpoint: Checkpoint = lambda: None) -> Assistants:
    """The model is loaded when it is first asked for, which may raise a WiremarkError."""

    @cache
    def assistant(section: Section) -> Assistant:
        from wiremark.models.runtime.model import (
            load_model,  # a check by keys alone never needs this
        )

        return Assistant(load_model(model), section.views[-1], prompt, checkpoint)

    return assistant


def weighed_again(
    reading: Reading, tasks: Sequence[assisted.Task], assistant: Assistants
) -> Reading:
    newer = {task.trial: task.done_by(assistant(task.trial.section)) for task in tasks}
    return replace(reading, findings=ranked(finding.updated(newer) for finding in reading.findings))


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
