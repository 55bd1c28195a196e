"""The daemon's life: take the lock and the port, serve until told to stop."""

import asyncio
import logging
import os
import signal
import socket
import sys
from dataclasses import replace

from aiohttp import web
from filelock import Timeout

from wiremark import home
from wiremark.desktop import address, launcher, ports
from wiremark.desktop.address import Address
from wiremark.errors import UnavailableError
from wiremark.server import guards, routes, upkeep
from wiremark.server.access import ACCESS, Access
from wiremark.server.bodies import MAX_BODY_BYTES
from wiremark.server.pools import POOLS, Pools
from wiremark.server.routes.check import LARGE_FILE_TURN, LONG_CHECK_TURN


def make_app(ours: Address) -> web.Application:
    app = web.Application(middlewares=[guards.guard], client_max_size=MAX_BODY_BYTES)
    app[ACCESS], app[POOLS] = Access(ours), Pools()
    app[LONG_CHECK_TURN], app[LARGE_FILE_TURN] = asyncio.Lock(), asyncio.Lock()
    app.on_response_prepare.append(guards.add_headers)
    for module in routes.modules():
        app.add_routes(module.routes)
        if hasattr(module, "add_state"):
            module.add_state(app)
    return app


def serve(port: int | None, idle_seconds: float) -> None:
    """A port that is given becomes the home's, and 0 chooses a free one."""
    ours = address.load()
    try:
        # A launcher that looks for a daemon holds this lock for a moment.
        held = home.lock("daemon").acquire(timeout=1)
    except Timeout:
        raise UnavailableError(
            f"The daemon is already running, at {ours.url}. `wiremark stop` stops it."
        ) from None
    with held:
        if port is not None:
            ours = replace(ours, port=port or ports.free_port())
        sockets = ports.listen(ours.port)
        home.write_atomically(launcher.pid_file(), str(os.getpid()).encode())
        if port is not None:
            address.save(ours)
        # Each time numpy lets go of Python's lock, a short check must wait to get it back from a
        # long one. That happens many times in each check, so the usual 5 ms would add up.
        sys.setswitchinterval(0.001)
        asyncio.run(_serve(ours, sockets, idle_seconds))


async def _serve(ours: Address, sockets: list[socket.socket], idle_seconds: float) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    # aiohttp would log a malformed request's bytes, which may be a token or an essay.
    logging.getLogger("aiohttp.server").disabled = True
    runner = web.AppRunner(
        make_app(ours),
        auto_decompress=False,
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=0.5,
    )
    await runner.setup()
    for listening in sockets:
        await web.SockSite(runner, listening).start()
    print(f"wiremark is listening on {ours.url}", file=sys.stderr, flush=True)
    caring = asyncio.create_task(upkeep.care_for_models(idle_seconds))
    await stopping.wait()
    caring.cancel()
    await runner.cleanup()
    # Python would wait for every draft and download. Writes are atomic, so nothing is harmed.
    os._exit(0)
