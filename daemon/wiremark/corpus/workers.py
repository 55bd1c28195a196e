"""Where pieces are checked: on this computer's cores, or on a Ray cluster's."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import psutil

from wiremark.corpus.checker import Checked, Checker, CheckerArguments
from wiremark.corpus.pieces import Piece
from wiremark.errors import UnavailableError


@dataclass(frozen=True)
class Workers:
    count: int
    submit: Callable[[Piece], Future[Checked]]

    def check_in_order(self, pieces: Iterable[Piece]) -> Iterator[Checked]:
        """Reads only a little ahead of the workers, so memory does not grow with the corpus."""
        waiting: deque[Future[Checked]] = deque()
        for piece in pieces:
            waiting.append(self.submit(piece))
            if len(waiting) > 3 * self.count:
                yield waiting.popleft().result()
        for future in waiting:
            yield future.result()


_checker: Checker


def _start_worker(args: CheckerArguments) -> None:
    global _checker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _checker = Checker(*args)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _check(piece: Piece) -> Checked:
    return _checker.check(piece)


@contextmanager
def local_workers(args: CheckerArguments, count: int | None) -> Iterator[Workers]:
    count = count or psutil.cpu_count() or 1
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(count, context, _start_worker, (args,))
    try:
        yield Workers(count, lambda piece: pool.submit(_check, piece))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def ray_workers(args: CheckerArguments, count: int | None, address: str) -> Iterator[Workers]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise UnavailableError("--ray needs Ray. Install wiremark's `ray` extra.") from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        count = count or max(int(ray.available_resources().get("CPU", 1)), 1)
        # A worker whose node is lost starts again elsewhere, and redoes its pieces.
        remote: Any = ray.remote(num_cpus=1, max_restarts=3, max_task_retries=3)(Checker)
        actors = cycle([remote.remote(*args) for _ in range(count)])
        yield Workers(count, lambda piece: next(actors).check.remote(piece).future())
    except (ConnectionError, ray.exceptions.RayError) as error:
        raise UnavailableError(
            f"The Ray cluster at {address} failed. Check the address, and that every node has "
            f"this version of wiremark. Ray said: {error}"
        ) from error
    finally:
        ray.shutdown()
