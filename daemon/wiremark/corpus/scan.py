"""Scanning a corpus into a file of verdicts, and resuming a scan that was stopped."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from filelock import Timeout
from pydantic import BaseModel, Field, ValidationError

from wiremark import home
from wiremark.corpus.checker import Checked, untried_keys
from wiremark.corpus.pieces import open_corpus
from wiremark.corpus.workers import local_workers, ray_workers
from wiremark.detect.report.fields import FOUND, WEAK
from wiremark.detect.report.method import METHOD
from wiremark.errors import InputError
from wiremark.keys.key import Key

_PROBE = "Any sentence will show whether a key can be tried. This one is as good as another."


class ScanInputs(BaseModel):
    """All that must be the same for two runs' rows to belong together."""

    corpus_bytes: int
    corpus_modified: int
    field: str
    keys: list[tuple[str, str]]
    assistant: str | None


class Progress(BaseModel):
    """The defaults are what a version 1 file, which lacks the later fields, stands for."""

    version: Literal[1, 2] = 2
    job: ScanInputs
    method: int = 1
    rows_by_another_method: int = 0
    position: int = 0
    next_row: int = 1
    written_bytes: int = 0
    first_error: str | None = None
    tally: Counter[str] = Field(default_factory=Counter)
    untried: list[str] = Field(default_factory=list)
    # The progress before the first row on which a key could not be tried. Once that key is mended,
    # the scan resumes from there.
    before_untried: "Progress | None" = None

    def add(self, checked: Checked) -> None:
        if checked.tally["could_not_check"] and not self.before_untried:
            self.before_untried, self.untried = self.model_copy(deep=True), checked.untried
        self.first_error = self.first_error or checked.first_error
        self.position, self.next_row = checked.end, checked.next_row
        self.written_bytes += len(checked.lines)
        self.tally += checked.tally

    def save(self, path: Path) -> None:
        home.write_atomically(path, self.model_dump_json().encode())

    def summary(self) -> str:
        checked = self.tally.total() - self.tally["error"]
        counts = ", ".join(f"{count:,} {name}" for name, count in sorted(self.tally.items()))
        lines = [
            f"{self.tally.total():,} rows: {counts or 'nothing to check'}. Among {checked:,} "
            f"unmarked rows, chance would give at most {checked * FOUND:.2g} found and "
            f"{checked * WEAK:,.2f} weak, on average."
        ]
        if self.first_error:
            lines.append(f"The first error: {self.first_error}")
        if self.before_untried:
            lines += [*self.untried, "Mend that and run this again, to check those rows."]
        if self.rows_by_another_method:
            lines.append(
                f"Rows 1 to {self.rows_by_another_method:,} were checked by another version of "
                "wiremark, whose verdicts may differ. To check them again, choose another --out."
            )
        return "\n".join(lines)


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
    open_corpus(corpus, field, 0, 1)  # refuses a bad file before anything is written
    job = ScanInputs(
        corpus_bytes=corpus.stat().st_size,
        corpus_modified=corpus.stat().st_mtime_ns,
        field=field,
        keys=[(key.name, key.fingerprint) for key in keys],
        assistant=assistant,
    )
    # Fresh copies, so that nothing a key has cached travels to the workers.
    args = ([replace(key) for key in keys], assistant, field)
    pool = ray_workers(args, workers, ray_address) if ray_address else local_workers(args, workers)
    progress_file = out.with_name(f"{out.name}.progress")
    with _only_writer_of(out):
        progress = _resumed(job, out, progress_file)
        if progress.before_untried and not untried_keys(keys, _PROBE):
            progress = progress.before_untried
        if progress.method != METHOD:
            progress.rows_by_another_method = progress.next_row - 1
        progress.version, progress.method = 2, METHOD
        # Saving before the truncation means that a crash never leaves progress ahead of the file.
        progress.save(progress_file)
        size, pieces = open_corpus(corpus, field, progress.position, progress.next_row)
        with pool as running, out.open("ab") as file:
            file.truncate(progress.written_bytes)
            for checked in running.check_in_order(pieces):
                only_errors = checked.tally["error"] == checked.tally.total()
                if only_errors and checked.tally.total() > 1 and not progress.position:
                    raise InputError(
                        f"None of the first rows can be checked. {checked.first_error}"
                    )
                file.write(checked.lines)
                file.flush()
                os.fsync(file.fileno())
                progress.add(checked)
                progress.save(progress_file)
                on_progress(progress.position, size)
    return progress


@contextmanager
def _only_writer_of(out: Path) -> Iterator[None]:
    name = hashlib.sha256(bytes(out.resolve())).hexdigest()
    try:
        with home.lock(f"scan-{name}").acquire(blocking=False):
            yield
    except Timeout:
        raise InputError(f"Another scan is writing {out}. Wait for it, or stop it.") from None


def _resumed(job: ScanInputs, out: Path, progress_file: Path) -> Progress:
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}. Make it, or choose another --out.")
    if not out.exists() or not out.stat().st_size:
        return Progress(job=job, method=METHOD)
    with suppress(FileNotFoundError, ValidationError):
        progress = Progress.model_validate_json(progress_file.read_bytes())
        if progress.job == job and progress.written_bytes <= out.stat().st_size:
            return progress
    raise InputError(
        f"{out} exists, and is not from a scan of this corpus with these keys and options. "
        "Remove it, or choose another --out."
    )
