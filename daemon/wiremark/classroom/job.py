"""A class's check as a job that outlives the page that began it. It lives in memory alone."""

import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from datetime import UTC, datetime
from typing import Literal

from wiremark.classroom.checking import ClassCheck
from wiremark.classroom.results import Row
from wiremark.detect.detector import Detector
from wiremark.documents import Document, File, read_documents

State = Literal["reading", "checking", "done", "cancelled", "failed"]
RUNNING = ("reading", "checking")


class Job:
    """One thread calls `run`. Any other may watch `state` and `changes`, or cancel."""

    def __init__(self, title: str) -> None:
        self.id = secrets.token_hex(8)
        self.title = title
        self.began = datetime.now(UTC)
        self.state: State = "reading"
        self.problem: str | None = None
        self.files_read = 0
        self.check: ClassCheck | None = None
        self.changes: list[int] = []  # a row's number for each time that it changed
        self._cancelled = threading.Event()

    def run(self, files: list[File], detector: Detector, assignment: str) -> None:
        """`files` is emptied once read, to free its memory."""
        try:
            self.check = ClassCheck(self._read(files), detector, assignment, self._cancelled)
            self.changes += range(len(self.check.rows))
            self.state = "checking"
            for row in self.check:
                self.changes.append(row.number)
                self._stop_if_cancelled()
            self.state = "done"
        except CancelledError:
            self._end("cancelled")

    def cancel(self) -> None:
        self._cancelled.set()

    def fail(self, problem: str) -> None:
        self.problem = problem
        self._end("failed")

    def rows_changed(self, start: int, end: int) -> list[Row]:
        rows = self.check.rows if self.check else []
        return [rows[number] for number in sorted(set(self.changes[start:end]))]

    def _read(self, files: list[File]) -> Iterator[Document]:
        for document in read_documents(files):
            self._stop_if_cancelled()
            self.files_read += 1
            yield document
        files.clear()

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def _end(self, state: State) -> None:
        if self.check:
            self.changes += [row.number for row in self.check.give_up()]
        self.state = state
