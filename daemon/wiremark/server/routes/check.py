"""Checking a text, and getting one out of a file."""

from urllib.parse import unquote

from aiohttp import web

from wiremark.detect.detector import Detector
from wiremark.documents import limits, read_text
from wiremark.keys import store
from wiremark.server import work
from wiremark.server.bodies import json_reply, read_bytes, read_json
from wiremark.server.protocol import CheckRequest, FileText

routes = web.RouteTableDef()


@routes.post("/v1/check")
async def check(request: web.Request) -> web.Response:
    asked = await read_json(request, CheckRequest)
    return await (work.quick if asked.quick else work.assisted)(_check, asked)


@routes.post("/v1/text")
async def text_of_file(request: web.Request) -> web.Response:
    name = unquote(request.headers.get("Wiremark-File-Name", "file"))
    content = await read_bytes(request, limits.DOCUMENT_BYTES)
    return json_reply(FileText(text=await work.lengthy(read_text, name, content)))


def _check(asked: CheckRequest) -> web.Response:
    detector = Detector(store.checking_keys(asked.keys))
    return json_reply(detector.check(asked.text, asked.prompt or None, quick=asked.quick).to_dict())
