"""Long checks, with the real routes and detector served in this process so as to watch them."""

import asyncio
import io
import json
import threading
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager

import pytest
from aiohttp.test_utils import TestClient, TestServer

from tests.support import human_prose, seed_home
from wiremark.desktop import ports
from wiremark.desktop.address import Address
from wiremark.detect.detector import Detector
from wiremark.errors import MAX_CHARACTERS
from wiremark.server import bodies
from wiremark.server.daemon import make_app
from wiremark.server.pools import POOLS
from wiremark.server.routes import check as check_routes
from wiremark.server.routes.check import LONG_CHECK_LOCK, SHORT_TEXT_BYTES

LONGEST_PROSE = (human_prose(20_000) * 50)[:MAX_CHARACTERS]
JUST_LONG = {"text": LONGEST_PROSE[: SHORT_TEXT_BYTES + 1], "keys": ["mine"], "quick": True}


@pytest.fixture(autouse=True)
def own_key(empty_home):
    seed_home(empty_home)


@pytest.fixture
def history(monkeypatch):
    """What has happened to each long check, as (event, length of its text)."""
    events, real = [], Detector.check

    def watched(detector, text, *arguments, **options):
        if len(text) <= SHORT_TEXT_BYTES:
            return real(detector, text, *arguments, **options)
        events.append(("began", len(text)))
        try:
            report = real(detector, text, *arguments, **options)
        except CancelledError:
            events.append(("stopped", len(text)))
            raise
        events.append(("ended", len(text)))
        return report

    monkeypatch.setattr(Detector, "check", watched)
    return events


@asynccontextmanager
async def serving():
    ours = Address(ports.free_port(), "wm-test")
    server = TestServer(make_app(ours), port=ours.port)
    async with (
        asyncio.timeout(240),
        TestClient(server, headers={"Authorization": "Bearer wm-test"}) as client,
    ):
        yield client


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


async def check(client, body):
    body = json.dumps(body).encode() if isinstance(body, dict) else body
    data = io.BytesIO(body) if isinstance(body, bytes) else body
    async with client.post("/v1/check", data=data) as response:
        return response.status, await response.json()


def test_long_checks_wait_unread_let_short_ones_by_and_stop_when_their_clients_leave(history):
    sent = [0] * 3

    async def endless(number):
        while True:
            yield b" " * 100_000
            sent[number] += 100_000

    async def scenario():
        async with serving() as client:
            running = asyncio.create_task(check(client, {"text": LONGEST_PROSE}))
            await until(lambda: history)
            waiting = [asyncio.create_task(check(client, endless(n))) for n in range(len(sent))]
            waiting += [asyncio.create_task(check(client, JUST_LONG)) for _ in range(10)]
            for quick in (True, False):
                status, report = await check(client, {"text": human_prose(), "quick": quick})
                assert (status, report["verdict"]) == (200, "none")
            assert history == [("began", MAX_CHARACTERS)]
            # No more has gone out than the system's own socket buffers take.
            assert 0 < min(sent) <= max(sent) < 30e6

            for client_task in waiting:
                client_task.cancel()
            await asyncio.wait(waiting)
            running.cancel()
            assert (await check(client, {**JUST_LONG, "text": LONGEST_PROSE[:60_000]}))[0] == 200
        assert history[1] == ("stopped", MAX_CHARACTERS)
        assert [length for event, length in history if event == "ended"] == [60_000]

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("unit", "escaped", "fields"),
    [
        ("😀🐝", True, ["text", "prompt"]),
        ("灯台守の話だ。", True, ["text"]),
        ("😀🐝", False, ["text"]),
    ],
    ids=["escaped emoji and prompt", "escaped Japanese", "plain emoji"],
)
def test_the_longest_text_reaches_the_detector_in_any_script(monkeypatch, unit, escaped, fields):
    text, given, real = (unit * (MAX_CHARACTERS // 2))[:MAX_CHARACTERS], [], Detector.check

    def only_the_opening(detector, *texts, **options):
        """All of it would take minutes. The benchmark `long_texts` does that."""
        given.extend(filter(None, texts))
        return real(detector, texts[0][:100], **options)

    async def scenario():
        body = json.dumps({**dict.fromkeys(fields, text), "quick": True}, ensure_ascii=escaped)
        async with serving() as client:
            assert (await check(client, body.encode()))[0] == 200

    monkeypatch.setattr(Detector, "check", only_the_opening)
    asyncio.run(scenario())
    assert [one == text for one in given] == [True] * len(fields)


@pytest.mark.parametrize(
    ("short_check_ends", "order"), [(True, ["short", "long"]), (False, ["long", "short"])]
)
def test_a_long_check_pauses_for_a_short_one_but_not_for_ever(monkeypatch, short_check_ends, order):
    ended, real = [], Detector.check
    short_began, short_may_end, long_paused = (threading.Event() for _ in range(3))

    def held(detector, text, *_, stop, **__):
        is_short = len(text) <= SHORT_TEXT_BYTES
        if is_short:
            short_began.set()
            short_may_end.wait()
        report = real(detector, text[:300], quick=True, stop=stop)
        ended.append("short" if is_short else "long")
        return report

    async def scenario():
        async with serving() as client:
            assisted = client.server.app[POOLS].assisted
            wait = assisted.wait_until_idle
            assisted.wait_until_idle = lambda timeout: (long_paused.set(), wait(timeout))
            try:
                short = asyncio.create_task(check(client, {"text": human_prose()}))
                await until(short_began.is_set)
                long = asyncio.create_task(check(client, JUST_LONG))
                await until(long_paused.is_set if short_check_ends else long.done)
            finally:
                short_may_end.set()
            assert [status for status, _ in await asyncio.gather(short, long)] == [200, 200]

    monkeypatch.setattr(Detector, "check", held)
    monkeypatch.setattr(check_routes, "MAX_PAUSE_SECONDS", 600 if short_check_ends else 0.01)
    asyncio.run(scenario())
    assert ended == order


def test_a_client_that_stops_sending_loses_its_turn(monkeypatch):
    async def stalling():
        yield b" " * 1_000_000
        await asyncio.Event().wait()

    async def scenario():
        async with serving() as client:
            stalled = asyncio.create_task(check(client, stalling()))
            await until(client.server.app[LONG_CHECK_LOCK].locked)
            assert (await check(client, JUST_LONG))[0] == 200
            status, answer = await stalled
            assert (status, "stopped arriving" in answer["error"]["message"]) == (408, True)

    monkeypatch.setattr(bodies, "STALL_SECONDS", 1)
    asyncio.run(scenario())
