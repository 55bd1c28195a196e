"""The assistant that is used when none is named. No check waits for its download.

The download runs in a process of its own, which outlives a command that has printed its verdict.
One file in the cache records it: its date is that of the latest try, and its text is the cause of
the latest failure.
"""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wiremark import home
from wiremark.errors import WiremarkError
from wiremark.models import library

DEFAULT_ASSISTANT = "HuggingFaceTB/SmolLM2-135M-Instruct"
RETRY_SECONDS = 300


def default_assistant() -> str | None:
    """Its id if it is here. If not, it is sent for, unless that was tried just now."""
    if library.manifest(DEFAULT_ASSISTANT):
        return DEFAULT_ASSISTANT
    with suppress(OSError):  # a full disk must not stop a check by keys alone
        if not _attempt().exists() or abs(time.time() - _attempt().stat().st_mtime) > RETRY_SECONDS:
            _send_for()
    return None


def download_failure() -> str | None:
    """Why the assistant is not here. None if it is, or if no download of it has failed."""
    if library.manifest(DEFAULT_ASSISTANT):
        return None
    with suppress(FileNotFoundError):
        if cause := _attempt().read_text(encoding="utf-8", errors="replace"):
            return (
                f"The assistant is not installed, so checks use keys alone. {cause} wiremark will "
                f"try again, and `wiremark models add {DEFAULT_ASSISTANT}` does so at once."
            )
    return None


def _send_for() -> None:
    _attempt().touch()
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=child.wait, daemon=True).start()


def _download() -> None:
    # On a slow network an earlier try may still be running.
    with suppress(Timeout), FileLock(_attempt().with_suffix(".lock"), blocking=False):
        try:
            library.install(DEFAULT_ASSISTANT)
        except Exception as error:  # nobody sees this process's output, so every cause is saved
            cause = str(error) if isinstance(error, WiremarkError) else f"It failed: {error}."
            home.write_atomically(_attempt(), cause.encode(errors="replace"))
        else:
            _attempt().unlink(missing_ok=True)


def _attempt() -> Path:
    return home.cache_folder() / "assistant-download"


if __name__ == "__main__":
    _download()
