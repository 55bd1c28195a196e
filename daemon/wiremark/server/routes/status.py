"""What the daemon has to work with."""

from aiohttp import web

from wiremark.desktop import extension
from wiremark.desktop.address import PROTOCOL
from wiremark.desktop.browsers import BROWSERS
from wiremark.detect.assistant.default_assistant import download_failure
from wiremark.keys import store
from wiremark.server import work
from wiremark.server.bodies import json_reply
from wiremark.server.protocol import BrowserStatus, SetUp, Status
from wiremark.server.routes.access import VERSION

routes = web.RouteTableDef()


@routes.get("/v1/status")
async def status(_: web.Request) -> web.Response:
    return json_reply(await work.quick(_status))


@routes.get("/v1/setup")
async def setup(_: web.Request) -> web.Response:
    return json_reply(await work.quick(_set_up_so_far))


def _status() -> Status:
    records = store.records()
    own = [record for record in records if record.origin == "own" and not record.retired]
    names = [record.name for record in own if not record.engine] or [store.own_key().name]
    names += [record.name for record in own if record.engine]
    problems = [*map(store.problem_of, records), download_failure()]
    return Status(
        version=VERSION,
        protocol=PROTOCOL,
        keys=len(records),
        drafting_keys=names,
        problems=[problem for problem in problems if problem],
    )


def _set_up_so_far() -> SetUp:
    found = [browser for browser in BROWSERS if browser.is_installed]
    return SetUp(
        extension_folder=str(extension.assemble()),
        browsers=[BrowserStatus(name=one.name, registered=one.is_registered) for one in found],
    )
