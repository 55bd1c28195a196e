"""What wiremark is using, and what needs mending. Looking starts nothing and downloads nothing."""

import platform
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version

from wiremark import home
from wiremark.detect.default_assistant import DEFAULT_ASSISTANT
from wiremark.errors import UnavailableError, WiremarkError
from wiremark.keys import store
from wiremark.models.defaults import default_model
from wiremark.models.model import describe_provider, is_ready
from wiremark.server import address, launcher, ports
from wiremark.server.browsers import BROWSERS

_ROOM_TO_WORK = 500_000_000
_PLACES = {"keyring": "in the system's keyring", "file": "in owner-only files (no keyring)"}


@dataclass(frozen=True)
class Finding:
    subject: str
    sound: bool
    detail: str


def examine() -> Iterator[Finding]:
    for subject, look in _SUBJECTS.items():
        try:
            yield Finding(subject, True, look())
        except (WiremarkError, OSError) as error:
            yield Finding(subject, False, str(error))


def _version() -> str:
    return f"{version('wiremark')}, with Python {platform.python_version()} on {platform.system()}"


def _folders() -> str:
    for folder in (home.folder(), home.cache_folder()):
        if (free := shutil.disk_usage(folder).free) < _ROOM_TO_WORK:
            raise UnavailableError(f"Only {free / 1e6:.0f} MB is free for {folder}. Make room.")
    return f"Data in {home.folder()}, models in {home.cache_folder()}"


def _keys() -> str:
    store.load_all()
    places = Counter(record.receipt.place for record in store.records())
    held = " and ".join(f"{count} {_PLACES[place]}" for place, count in places.items())
    return held or "None yet. The first draft or check makes one."


def _browsers() -> str:
    found = [browser for browser in BROWSERS if browser.is_installed]
    if missing := [browser.name for browser in found if not browser.is_registered]:
        raise UnavailableError(f"Not registered with {', '.join(missing)}. Run `wiremark`.")
    names = ", ".join(browser.name for browser in found)
    return f"Registered with {names}" if found else "None found"


def _daemon() -> str:
    ours = address.load()
    if not launcher.is_locked():
        ports.require_free(ours.port)
        return f"Stopped. It will listen on {ours.url}, and log to {launcher.log_file()}"
    launcher.require_current(launcher.running_version())
    return f"Running on {ours.url}. Started in the background, it logs to {launcher.log_file()}"


def _model(name: str, occasion: str) -> str:
    return f"{name}, {'ready' if is_ready(name) else f'to be downloaded at the first {occasion}'}"


_SUBJECTS: dict[str, Callable[[], str]] = {
    "Version": _version,
    "Folders": _folders,
    "Keys": _keys,
    "Browsers": _browsers,
    "Daemon": _daemon,
    "Drafting": lambda: _model(default_model(), "draft"),
    "Assistant": lambda: _model(DEFAULT_ASSISTANT, "check"),
    "Processor": describe_provider,
}
