"""Parsing documents in a child process, so that a bad file cannot stop the others.

The parent watches the child's memory and the clock, because neither macOS nor Windows enforces
`setrlimit`. The child is a plain subprocess, because `multiprocessing` would run the caller's
script a second time. There is one child, which reads one file at a time, so that the limit on its
memory holds however many threads are reading.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, cast

import psutil

from wiremark.documents.base import limits, refusals
from wiremark.documents.reading import Reading
from wiremark.errors import InputError, UnavailableError

_WATCH_SECONDS = 0.01
# The limit is on processor time, so that a busy computer refuses no more files than an idle one.
# A child that is stuck uses none, so it is stopped when this many times as long has passed.
_STUCK_FACTOR = 5
# Memory that a large file took is seldom given back, and must not count against the next file.
_MOST_IDLE_BYTES = 120 * limits.MB


class _Worker:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            # The child finds modules where this process does, and never in the current folder.
            [sys.executable, "-P", "-m", "wiremark.documents.worker"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = cast(IO[bytes], self._child.stdout)
        self._refusal = refusals.READER_FAILED
        try:
            # In a virtual environment on Windows, the child is only a launcher for the real one.
            self._process = psutil.Process(pickle.load(self._replies))
        except (EOFError, pickle.UnpicklingError):
            self.stop()
            raise UnavailableError(
                "The process that reads documents did not start. Run `python -m "
                "wiremark.documents.worker` to see why, or install wiremark again."
            ) from None

    def is_reusable(self) -> bool:
        with suppress(psutil.Error):
            return self._child.poll() is None and self._process.memory_info().rss < _MOST_IDLE_BYTES
        return False

    def read(self, name: str, content: bytes) -> Reading | InputError:
        finished = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[finished], daemon=True)
        watcher.start()
        try:
            pickle.dump((name, content), self._requests)
            self._requests.flush()
            return cast(Reading | InputError, pickle.load(self._replies))
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            return InputError(self._refusal)
        except BaseException:
            self.stop()  # otherwise this file's reply would be taken for the next one's
            raise
        finally:
            finished.set()
            watcher.join()

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        self._replies.close()
        with suppress(OSError):  # half a request may be left in the buffer
            self._requests.close()

    def _processor_seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system

    def _watch(self, finished: threading.Event) -> None:
        deadline = time.monotonic() + _STUCK_FACTOR * limits.READER_SECONDS
        with suppress(psutil.Error):  # the child has died, which `read` finds out for itself
            allowance = self._processor_seconds() + limits.READER_SECONDS
            while not finished.wait(_WATCH_SECONDS):
                is_late = self._processor_seconds() > allowance or time.monotonic() > deadline
                if is_late or self._process.memory_info().rss > limits.READER_BYTES:
                    self._refusal = refusals.TOO_SLOW if is_late else refusals.TOO_MUCH_MEMORY
                    self._process.kill()
                    self._child.wait()
                    return


_lock = threading.Lock()
_worker: _Worker | None = None


def read_isolated(name: str, content: bytes) -> Reading:
    """What `read_file` gives. A file that passes a limit or crashes its parser is refused."""
    global _worker
    with _lock:
        _stop_unless_reusable()
        _worker = _worker or _Worker()
        reply = _worker.read(name, content)
        _stop_unless_reusable()
    if isinstance(reply, InputError):
        raise reply
    return reply


def _stop_unless_reusable() -> None:
    if _worker and not _worker.is_reusable():
        stop_worker()


@atexit.register
def stop_worker() -> None:
    global _worker
    worker, _worker = _worker, None
    if worker:
        worker.stop()


def _forget_worker() -> None:
    """A forked process must start its own, or two processes would read each other's replies."""
    global _lock, _worker
    _lock, _worker = threading.Lock(), None


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_worker)
