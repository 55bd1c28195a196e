"""Turning the record on and off, adding a draft to it, and looking a text up in it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from wiremark import home
from wiremark.errors import UnavailableError


@dataclass(frozen=True)
class DraftMatch:
    """A passage that follows a recorded draft. It is no watermark, and never moves a verdict."""

    draft: int  # its number in `wiremark record list`
    drafted: datetime
    start: int  # code points in the text as given
    end: int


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
) -> DraftMatch | None:
    """The recorded draft that `text` follows most closely, if the record is on and any does."""
    if not is_on():
        return None
    from wiremark.record import alignment, sentences, store

    if (recorded := store.sentences()) is None:
        return None
    spans = sentences.split(text, left_out)
    vectors = sentences.embed(text, spans, checkpoint)
    run = alignment.best_run(vectors, recorded.vectors, recorded.drafts)
    if run.score < alignment.MATCHING_SCORE:
        return None
    start, end = spans[run.first][0], spans[run.last][1]
    return DraftMatch(run.draft, recorded.dates[run.draft], start, end)
