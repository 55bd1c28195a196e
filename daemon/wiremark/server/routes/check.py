"""Checking a text, and getting one out of a file.

Long checks run one at a time, and so do large files. A request that is waiting has been read only
far enough to know that it is large, so any number can wait without filling the daemon's memory.
"""

import asyncio
import threading
import time
from contextlib import nullcontext
from urllib.parse import unquote

from aiohttp import web

from wiremark.detect.detector import Detector
from wiremark.documents import read_document
from wiremark.documents.base import limits
from wiremark.errors import MAX_CHARACTERS
from wiremark.keys import store
from wiremark.models.process import return_freed_memory
from wiremark.server.bodies import Body, json_reply, parse_json
from wiremark.server.pools import Pool, pools
from wiremark.server.protocol import CheckRequest, FileText

# JSON may write an emoji as two escapes of six bytes. The prompt may be as long as the text.
MAX_CHECK_BYTES = 2 * 12 * MAX_CHARACTERS + 1_000_000
# About 8,000 words of English. In any script, UTF-8 bytes are a fair measure of tokens.
SHORT_TEXT_BYTES = 50_000
# JSON escapes make a text up to three times as large as it is in UTF-8.
_SHORT_BODY_BYTES = 3 * SHORT_TEXT_BYTES + 1000
_SMALL_FILE_BYTES = 2_000_000
# A long check that has paused this long for short ones then runs for a while, so as not to starve.
MAX_PAUSE_SECONDS = 2.0
MIN_RUN_SECONDS = 0.5

LONG_CHECK_LOCK = web.AppKey("long check lock", asyncio.Lock)
LARGE_FILE_LOCK = web.AppKey("large file lock", asyncio.Lock)

routes = web.RouteTableDef()


class _YieldingStop(threading.Event):
    """The `stop` of a long check, which also pauses that check while short ones are running.

    The detector calls `is_set` between steps of a few milliseconds. Without a pause there, a long
    check would take one of the cores that the assistant needs for a short one.
    """

    def __init__(self, *yield_to: Pool) -> None:
        super().__init__()
        self._yield_to = yield_to
        self._paused = self._run_until = 0.0

    def is_set(self) -> bool:
        for pool in self._yield_to:
            if (now := time.monotonic()) >= self._run_until:
                pool.wait_until_idle(MAX_PAUSE_SECONDS - self._paused)
                self._paused += time.monotonic() - now
            if self._paused >= MAX_PAUSE_SECONDS:
                self._paused, self._run_until = 0.0, time.monotonic() + MIN_RUN_SECONDS
        return super().is_set()


def add_state(app: web.Application) -> None:
    app[LONG_CHECK_LOCK], app[LARGE_FILE_LOCK] = asyncio.Lock(), asyncio.Lock()


@routes.post("/v1/check")
async def check(request: web.Request) -> web.Response:
    body, threads = Body(request, MAX_CHECK_BYTES), pools(request)
    if await body.ends_within(_SHORT_BODY_BYTES):
        asked = parse_json(body.received, CheckRequest)
        if len((asked.text + (asked.prompt or "")).encode()) <= SHORT_TEXT_BYTES:
            pool = threads.quick if asked.quick else threads.assisted
            return await _check_on(pool, asked, threading.Event())
    async with request.app[LONG_CHECK_LOCK]:
        asked = await threads.long_checks(parse_json, await body.take(), CheckRequest)
        await threads.long_checks(return_freed_memory)  # the body can be 12 times the text's size
        stop = _YieldingStop(threads.assisted, threads.quick)
        return await _check_on(threads.long_checks, asked, stop)


@routes.post("/v1/text")
async def text_of_file(request: web.Request) -> web.Response:
    name = unquote(request.headers.get("Wiremark-File-Name", "file"))
    body = Body(request, limits.DOCUMENT_BYTES)
    is_small = await body.ends_within(_SMALL_FILE_BYTES)
    async with nullcontext() if is_small else request.app[LARGE_FILE_LOCK]:
        return await pools(request).slow(_read, name, await body.take())


async def _check_on(pool: Pool, asked: CheckRequest, stop: threading.Event) -> web.Response:
    """When the client leaves, aiohttp cancels this task, which in turn stops the thread."""
    try:
        return await pool(_check, asked, stop)
    finally:
        stop.set()


def _check(asked: CheckRequest, stop: threading.Event) -> web.Response:
    detector = Detector(store.checking_keys(asked.keys))
    report = detector.check(asked.text, asked.prompt or None, quick=asked.quick, stop=stop)
    return json_reply(report.to_dict())


def _read(name: str, content: bytes) -> web.Response:
    document = read_document(name, content)
    return json_reply(FileText(text=document.text, notes=document.notes))
