"""The assistant that is used when none is named. No check waits for its download."""

import subprocess
import sys
from functools import cache

from wiremark.models import library

DEFAULT_ASSISTANT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def default_assistant() -> str | None:
    """Its id if it is here. If not, it is sent for."""
    if library.manifest(DEFAULT_ASSISTANT):
        return DEFAULT_ASSISTANT
    _send_for()
    return None


@cache
def _send_for() -> subprocess.Popen[bytes]:
    """In a process of its own, which outlives a command that has printed its verdict."""
    script = f"from wiremark.models.library import install; install({DEFAULT_ASSISTANT!r})"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", script],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
