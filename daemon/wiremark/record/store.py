"""The recorded drafts, in one SQLite file in the data folder."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from wiremark import home
from wiremark.errors import InputError, UnavailableError
from wiremark.record.sentences import Vectors
from wiremark.stats.arrays import Ints

_VERSION = 1
# AUTOINCREMENT: a saved report names a draft by number, so numbers are not used twice.
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS drafts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    drafted TEXT, sentences INTEGER, vectors BLOB, text TEXT
);
PRAGMA user_version = {_VERSION};
"""


@dataclass(frozen=True)
class Entry:
    number: int
    drafted: datetime
    text: str


@dataclass(frozen=True)
class Sentences:
    """Every recorded sentence, in order."""

    vectors: Vectors  # [m, d]
    drafts: Ints  # [m]: the number of each sentence's draft
    dates: dict[int, datetime]


def path() -> Path:
    return home.folder() / "record.sqlite"


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    try:
        path().touch(mode=0o600)
        with closing(sqlite3.connect(path(), timeout=30)) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise UnavailableError("A newer wiremark wrote the record of drafts. Upgrade.")
            if not version:
                database.executescript(_SCHEMA)
            database.execute("PRAGMA secure_delete = ON")
            yield database
    except (sqlite3.Error, OSError) as error:
        raise UnavailableError(
            f"The record of drafts cannot be used ({error}). If it is damaged, "
            "`wiremark record erase --all` starts a new one."
        ) from error


def add(text: str, vectors: Vectors) -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    with _transaction() as database:
        database.execute(
            "INSERT INTO drafts (drafted, sentences, vectors, text) VALUES (?, ?, ?, ?)",
            (now, len(vectors), vectors.astype("<f4").tobytes(), text),
        )


def entries() -> list[Entry]:
    with _transaction() as database:
        rows = database.execute("SELECT number, drafted, text FROM drafts ORDER BY number")
        return [Entry(number, datetime.fromisoformat(date), text) for number, date, text in rows]


def sentences() -> Sentences | None:
    with _transaction() as database:
        query = "SELECT number, drafted, sentences, vectors FROM drafts WHERE sentences > 0"
        rows = database.execute(query).fetchall()
    if not rows:
        return None
    numbers, times, counts, blobs = zip(*rows, strict=True)
    drafts = np.repeat(np.array(numbers, np.int64), counts)
    vectors = np.frombuffer(b"".join(blobs), "<f4").reshape(len(drafts), -1)
    dates = dict(zip(numbers, map(datetime.fromisoformat, times), strict=True))
    return Sentences(vectors, drafts, dates)


def erase(numbers: Sequence[int]) -> None:
    """Delete these drafts and overwrite their bytes. If one is missing, none is deleted."""
    with _transaction() as database:
        held = {number for (number,) in database.execute("SELECT number FROM drafts")}
        if missing := set(numbers) - held:
            raise InputError(
                f"There is no recorded draft {min(missing)}, so nothing was erased. "
                "`wiremark record list` gives their numbers."
            )
        database.executemany("DELETE FROM drafts WHERE number = ?", [(n,) for n in numbers])


def erase_all() -> None:
    """Delete the file, whatever state it is in."""
    path().unlink(missing_ok=True)
