"""What the daemon has to work with."""

from aiohttp import web

from wiremark.keys import store
from wiremark.server import work
from wiremark.server.address import PROTOCOL
from wiremark.server.bodies import json_reply
from wiremark.server.protocol import Status
from wiremark.server.routes.access import VERSION

routes = web.RouteTableDef()


@routes.get("/v1/status")
async def status(_: web.Request) -> web.Response:
    records = await work.quick(store.records)
    return json_reply(Status(version=VERSION, protocol=PROTOCOL, keys=len(records)))
