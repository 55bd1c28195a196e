"""Models are loaded before they are needed, and let go when nobody has needed them for a while."""

import asyncio
import logging

from wiremark.detect.detector import Detector
from wiremark.keys import store
from wiremark.models.runtime.model import release_models
from wiremark.server import guards, work

_log = logging.getLogger(__name__)


async def care_for_models(limit: float) -> None:
    try:
        await work.lengthy(_warm_up)
    except Exception as error:  # the first request will meet it too, and tell the user
        _log.warning("Could not warm up. %s", guards.explain(error)[1].error.message)
    while True:
        idle = min(lane.idle_seconds() for lane in (work.assisted, work.long_checks, work.lengthy))
        if idle >= limit:
            await work.quick(release_models)
        await asyncio.sleep(limit - idle % limit)


def _warm_up() -> None:
    Detector(store.checking_keys()).warm_up()
