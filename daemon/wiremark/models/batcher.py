"""One thread that writes all of a model's replies, a token of each in every step."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Protocol

from wiremark.models.network import CHUNK, Cache, Logits, Network

MOST_ROWS = 16


class Job(Protocol):
    """One reply. Its methods are called on the batcher's thread."""

    @property
    def prompt_ids(self) -> Sequence[int]: ...

    @property
    def cancelled(self) -> bool: ...

    @property
    def repeatable(self) -> bool:
        """Whether to read the whole prompt afresh, as rounding differs after a reused start."""

    def advance(self, logits: Logits) -> int | None:
        """The next token, or None if the reply is over."""

    def finish(self, error: Exception | None = None) -> None:
        """Called once, last."""


class Batcher:
    """Job i is written in row i of the cache. Rows beyond those keep finished replies for reuse."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._cache = Cache(network)
        self._waiting: deque[Job] = deque()
        self._writing: list[Job] = []
        self._next_ids: list[int] = []
        self._lock = threading.Lock()
        self._working = False

    def submit(self, *jobs: Job) -> None:
        with self._lock:
            self._waiting += jobs
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="wiremark-decode").start()

    def _work(self) -> None:
        while self._has_work():
            try:
                while self._waiting and len(self._writing) < MOST_ROWS:
                    self._admit(self._waiting.popleft())
                if self._writing:
                    self._step()
            except Exception as error:  # the runtime's own, which leaves the cache in doubt
                for job in self._writing:
                    job.finish(error)
                self._writing, self._next_ids, self._cache = [], [], Cache(self._network)

    def _has_work(self) -> bool:
        with self._lock:
            self._working = bool(self._waiting or self._writing)
            return self._working

    def _admit(self, job: Job) -> None:
        row, ids = len(self._writing), job.prompt_ids
        self._writing.append(job)
        self._next_ids.append(0)
        self._cache.reserve(min(row + 1 + len(self._waiting), MOST_ROWS), len(ids))
        known = self._cache.recall([] if job.repeatable else ids[:-1], row)
        for first in range(known, len(ids), CHUNK):
            logits = self._cache.run([ids[first : first + CHUNK]], row)
            if job.cancelled:
                break
        self._advance(row, logits[0, 0])

    def _step(self) -> None:
        logits = self._cache.run([[token] for token in self._next_ids])
        for row in reversed(range(len(logits))):
            self._advance(row, logits[row, 0])

    def _advance(self, row: int, logits: Logits) -> None:
        job, failure = self._writing[row], None
        try:
            token = None if job.cancelled else job.advance(logits)
        except Exception as error:  # one reply's fault must not end the others
            token, failure = None, error
        if token is not None:
            self._next_ids[row] = token
            return
        last = len(self._writing) - 1
        self._cache.rearrange({row: last, last: row})
        self._writing[row], self._next_ids[row] = self._writing[last], self._next_ids[last]
        del self._writing[last], self._next_ids[last]
        job.finish(failure)
