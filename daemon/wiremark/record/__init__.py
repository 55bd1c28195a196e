"""The record of drafts, which lets a check recognise a paraphrase that has lost its mark.

It stores the user's text, so it is off until turned on. While it is off, drafting and checking
each pay for one look at a file name: the database and the embedder are not even imported.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from wiremark import home
from wiremark.errors import UnavailableError


@dataclass(frozen=True)
class Likeness:
    """A passage that follows a recorded draft. It is no watermark, and never moves a verdict."""

    draft: int  # its number in `wiremark record list`
    drafted: datetime
    start: int  # code points in the text as given
    end: int
    headline: str
    explanation: str


def _switch() -> Path:
    return home.location() / "record-is-on"


def is_on() -> bool:
    return _switch().exists()


def turn_on() -> None:
    """Start recording, after fetching the sentence embedder so that no later draft waits on it."""
    from wiremark.models.embedder import install_embedder

    install_embedder()
    home.folder()
    _switch().touch()


def turn_off() -> None:
    """Stop adding to the record and consulting it. What it holds stays until erased."""
    _switch().unlink(missing_ok=True)


def remember(text: str) -> None:
    """Add a draft, if the record is on. A failure is logged, and never costs the user the draft."""
    if not is_on() or not text.strip():
        return
    from wiremark.record import sentences, store

    try:
        store.add(text, sentences.embed(text, sentences.split(text)))
    except UnavailableError as error:
        logging.getLogger(__name__).warning("This draft was not recorded. %s", error)


def recall(
    text: str,
    left_out: Sequence[tuple[int, int]] = (),
    checkpoint: Callable[[], None] = lambda: None,
) -> Likeness | None:
    """The recorded draft that `text` follows most closely, if the record is on and any does."""
    if not is_on():
        return None
    from wiremark.record import alignment, sentences, store

    recorded = store.sentences()
    if not len(recorded.drafts):
        return None
    spans = sentences.split(text, left_out)
    vectors = sentences.embed(text, spans, checkpoint)
    run = alignment.best_run(vectors, recorded.vectors, recorded.drafts)
    if run.score < alignment.MATCHING_SCORE:
        return None
    drafted = recorded.dates[run.draft]
    return Likeness(
        draft=run.draft,
        drafted=drafted,
        start=spans[run.first][0],
        end=spans[run.last][1],
        headline="Resembles one of your drafts",
        explanation=(
            f"A passage says the same things, in the same order, as recorded draft {run.draft} "
            f"of {drafted.astimezone():%Y-%m-%d}. One may be a copy or paraphrase of the other, "
            "or both may follow one source. This is not a watermark, and is no part of the verdict."
        ),
    )
