"""Blocking work, kept off the event loop. Each lane has its own threads and its own queue."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Lane:
    """`await lane(function, ...)` runs it on a thread. Cancelled while queued, it never starts."""

    def __init__(self, name: str, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, name)
        self._lock = threading.Lock()
        self._running = 0
        self._last_used = time.monotonic()

    async def __call__(
        self,
        function: Callable[Arguments, Result],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        def run() -> Result:
            self._count(+1)
            try:
                return function(*arguments, **options)
            finally:
                self._count(-1)

        return await asyncio.wrap_future(self._pool.submit(run))

    def idle_seconds(self) -> float:
        return 0.0 if self._running else time.monotonic() - self._last_used

    def _count(self, change: int) -> None:
        with self._lock:
            self._running += change
            self._last_used = time.monotonic()


quick = Lane("quick", 8)  # never waits for a model: short keys-only checks, the keyring, files
assisted = Lane("assisted", 2)  # one pass of a model, which already uses every core
long_checks = Lane("long-checks", 1)  # one at a time, which bounds their memory
lengthy = Lane("lengthy", 16)  # drafts, which the runtime batches, and class jobs
