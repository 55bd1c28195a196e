"""A scan from start to finish, able to go on from where it was stopped."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from filelock import Timeout
from pydantic import BaseModel, Field, ValidationError

from wiremark import home
from wiremark.corpus.checker import Checker
from wiremark.corpus.pieces import open_corpus
from wiremark.corpus.workers import local_workers, ray_workers
from wiremark.detect.report import FOUND, WEAK
from wiremark.errors import InputError
from wiremark.keys.key import Key


class Job(BaseModel):
    """All that must be the same for two runs' rows to belong together."""

    corpus_bytes: int
    corpus_modified: int
    field: str
    keys: list[tuple[str, str]]
    assistant: str | None


class Progress(BaseModel):
    version: Literal[1] = 1
    job: Job
    position: int = 0
    next_row: int = 1
    written_bytes: int = 0
    first_error: str | None = None
    tally: Counter[str] = Field(default_factory=Counter)

    def summary(self) -> str:
        checked = self.tally.total() - self.tally["error"]
        counts = ", ".join(f"{count:,} {name}" for name, count in sorted(self.tally.items()))
        return (
            f"{self.tally.total():,} rows: {counts or 'nothing to check'}. Among {checked:,} "
            f"unmarked rows, chance would give at most {checked * FOUND:.2g} found and "
            f"{checked * WEAK:,.2f} weak, on average."
            + (f"\nThe first error: {self.first_error}" if self.first_error else "")
        )


def scan(
    corpus: Path,
    out: Path,
    keys: Sequence[Key],
    *,
    field: str = "text",
    assistant: str | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Progress:
    """Write a verdict for each row of `corpus` to `out`, as JSON Lines in the same order."""
    open_corpus(corpus, field, 0, 1)
    job = Job(
        corpus_bytes=corpus.stat().st_size,
        corpus_modified=corpus.stat().st_mtime_ns,
        field=field,
        keys=[(key.name, key.fingerprint) for key in keys],
        assistant=assistant,
    )
    # Fresh copies, so that nothing a key has cached travels to the workers.
    make_checker = partial(Checker, [replace(key) for key in keys], assistant, field)
    pool = (
        ray_workers(make_checker, workers, ray_address)
        if ray_address
        else local_workers(make_checker, workers)
    )
    record = out.with_name(f"{out.name}.progress")
    with _alone(out):
        progress = _resumed(job, out, record)
        source = open_corpus(corpus, field, progress.position, progress.next_row)
        with pool as team, out.open("ab") as file:
            file.truncate(progress.written_bytes)
            for checked in team.check_in_order(source.pieces):
                if checked.tally["error"] == checked.tally.total() > 1 and not progress.position:
                    raise InputError(
                        f"None of the first rows can be checked. {checked.first_error}"
                    )
                progress.first_error = progress.first_error or checked.first_error
                file.write(checked.lines)
                file.flush()
                os.fsync(file.fileno())
                progress.position, progress.next_row = checked.end, checked.next_row
                progress.written_bytes += len(checked.lines)
                progress.tally += checked.tally
                home.write_atomically(record, progress.model_dump_json().encode())
                on_progress(progress.position, source.size)
    return progress


@contextmanager
def _alone(out: Path) -> Iterator[None]:
    name = hashlib.sha256(bytes(out.resolve())).hexdigest()
    try:
        with home.lock(f"scan-{name}").acquire(blocking=False):
            yield
    except Timeout:
        raise InputError(f"Another scan is writing {out}. Wait for it, or stop it.") from None


def _resumed(job: Job, out: Path, record: Path) -> Progress:
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}. Make it, or choose another --out.")
    if not out.exists() or not out.stat().st_size:
        home.write_atomically(record, Progress(job=job).model_dump_json().encode())
    with suppress(FileNotFoundError, ValidationError):
        progress = Progress.model_validate_json(record.read_bytes())
        written = out.stat().st_size if out.exists() else 0
        if progress.job == job and progress.written_bytes <= written:
            return progress
    raise InputError(
        f"{out} exists, and is not from a scan of this corpus with these keys and options. "
        "Remove it, or choose another --out."
    )
