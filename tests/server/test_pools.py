"""The thread pools, with the real routes served in this process so that a pool can be blocked."""

import asyncio
import threading

from aiohttp.test_utils import TestClient, TestServer

from tests.support import human_prose, seed_home
from wiremark.desktop import ports
from wiremark.desktop.address import Address
from wiremark.server.daemon import make_app
from wiremark.server.pools import POOLS


def test_a_keys_only_check_does_not_queue_behind_model_work(empty_home):
    seed_home(empty_home)

    async def check_while_models_are_busy():
        ours, gate = Address(ports.free_port(), "wm-test"), threading.Event()
        app = make_app(ours)
        pools = app[POOLS]
        blocked = [pools.assisted, pools.long_checks, pools.slow] * 20
        busy = asyncio.gather(*(pool(gate.wait) for pool in blocked))
        server = TestServer(app, port=ours.port)
        try:
            async with TestClient(server, headers={"Authorization": "Bearer wm-test"}) as client:
                asking = client.post("/v1/check", json={"text": human_prose(), "quick": True})
                assert (await asyncio.wait_for(asking, 120)).status == 200
                assert pools.slow.idle_seconds() == 0
        finally:
            gate.set()
            await busy
        assert pools.slow.idle_seconds() > 0

    asyncio.run(check_while_models_are_busy())
