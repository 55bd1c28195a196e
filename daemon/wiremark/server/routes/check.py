"""Checking a text."""

from aiohttp import web

from wiremark.detect.detector import Detector
from wiremark.keys import store
from wiremark.server import work
from wiremark.server.bodies import json_reply, read_json
from wiremark.server.protocol import CheckRequest

routes = web.RouteTableDef()


@routes.post("/v1/check")
async def check(request: web.Request) -> web.Response:
    asked = await read_json(request, CheckRequest)
    return await (work.quick if asked.quick else work.assisted)(_check, asked)


def _check(asked: CheckRequest) -> web.Response:
    detector = Detector(store.checking_keys(asked.keys))
    return json_reply(detector.check(asked.text, asked.prompt or None, quick=asked.quick).to_dict())
