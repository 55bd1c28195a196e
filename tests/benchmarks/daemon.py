"""The daemon's start, and a keys-only check by size and during drafting: `... daemon [MODEL]`."""

import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median

from tests.server.daemons import Daemon
from tests.support import human_prose
from wiremark.errors import MAX_CHARACTERS
from wiremark.models import MEDIUM_MODEL

_starts = count(0, 101)


def timed(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - began)


def time_checks(daemon, label, words=500, runs=20):
    def fresh():
        pieces = (human_prose(500, next(_starts) % 19_000) for _ in range(words // 500))
        return {"text": " ".join(pieces), "quick": True}

    taken = [time.sleep(0.05) or timed(daemon.get, "/v1/check", fresh()) for _ in range(runs)]
    print(f"{label:<42} median {median(taken):7.0f} ms, worst {max(taken):7.0f} ms", flush=True)


@contextmanager
def drafting(daemon, model, drafts):
    """Keep drafts streaming during the block, and fail if one of them ends before it does."""
    over = threading.Event()

    def read(chunks):
        for chunk in chunks:
            if over.is_set():
                return
            assert not chunk["choices"][0]["finish_reason"], "a draft ended too soon; run it again"

    with daemon.chunks(model=model, n=drafts, meter=True) as chunks, ThreadPoolExecutor() as pool:
        reading = pool.submit(read, chunks)
        try:
            yield
        finally:
            over.set()
        reading.result()


def measure(home, model):
    with Daemon(home) as daemon:
        daemon.get("/v1/check", {"text": human_prose()})
    began = time.perf_counter()
    with Daemon(home) as daemon:
        print(f"Start, until listening: {time.perf_counter() - began:.2f} s")
        report = daemon.get("/v1/check", {"text": human_prose(500), "quick": True})
        print(f"Start, until the first verdict: {time.perf_counter() - began:.2f} s")
        print(f"Keys tried: {len(report['keys'])}")
        daemon.draft(model=model, max_tokens=2)
        daemon.get("/v1/check", {"text": human_prose()})
        for words, runs in ((500, 20), (5_000, 5), (50_000, 2)):
            time_checks(daemon, f"Keys-only check, {words:,} words", words, runs)
        for drafts in (1, 4):
            with drafting(daemon, model, drafts):
                time_checks(daemon, f"The same, 500 words, during {drafts} draft(s)")
        oversized = {"text": "a" * (MAX_CHARACTERS + 1)}
        print(f"Refusing an oversized text: {timed(daemon.ask, '/v1/check', oversized):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), sys.argv[1] if sys.argv[1:] else MEDIUM_MODEL)
