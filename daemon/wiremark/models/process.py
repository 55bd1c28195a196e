"""Care for the process, which may belong to a program that only imports wiremark."""

import ctypes
import os
import platform
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

_STDERR = 2
_overriding = threading.Lock()
_silencing = threading.RLock()
# Threads may override one setting at once. The last to finish takes the original off its stack.
_earlier_values: defaultdict[str, list[Any]] = defaultdict(list)


@contextmanager
def overridden(settings: MutableMapping[str, Any], name: str, value: object) -> Iterator[None]:
    """Change a process-wide setting only while a library reads it."""
    with _overriding:
        _earlier_values[name].append(settings.get(name))
        settings[name] = value
    try:
        yield
    finally:
        with _overriding:
            if (earlier := _earlier_values[name].pop()) is None:
                del settings[name]
            else:
                settings[name] = earlier


@contextmanager
def native_stderr_discarded() -> Iterator[None]:
    """Native code writes to the file descriptor, which `redirect_stderr` does not reach."""
    if sys.__stderr__ is None:  # a Windows program without a console has none
        yield
        return
    with _silencing, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        original = os.dup(_STDERR)
        try:
            os.dup2(nowhere.fileno(), _STDERR)
            yield
        finally:
            os.dup2(original, _STDERR)
            os.close(original)


def return_freed_memory() -> None:
    """glibc keeps freed memory for later use, unless it is told to give it back to the system."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
