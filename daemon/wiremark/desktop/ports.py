"""Listening on loopback."""

import errno
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from wiremark.errors import UnavailableError

# Systems give higher ports to outgoing connections, which could take a stored port from us.
_LASTING_PORTS = range(20_000, 32_000)
# `localhost` may mean either address, so the daemon takes both and leaves neither to an impostor.
_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}


def listen(port: int) -> list[socket.socket]:
    sockets = []
    with ExitStack() as on_failure:
        for family, host in _LOOPBACK.items():
            with _binding(family, port):
                server = socket.create_server((host, port), family=family)
                sockets.append(on_failure.enter_context(server))
        on_failure.pop_all()
    return sockets


def require_free(port: int) -> None:
    """This binds without listening, since a listener can keep its port a moment after closing."""
    for family, host in _LOOPBACK.items():
        with _binding(family, port), socket.socket(family) as probe:
            # As `create_server` does. On Windows the option would let a taken port be bound.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            probe.bind((host, port))


@contextmanager
def _binding(family: socket.AddressFamily, port: int) -> Iterator[None]:
    """Explain a port that is taken, and ignore the failure of a computer that has no IPv6."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise UnavailableError(
                f"Port {port} is reserved, or another program is using it. Close that program, or "
                "run `wiremark serve --port 0` once to move to a free port."
            ) from error
        if family != socket.AF_INET6:
            raise


def free_port() -> int:
    """A random port, so that each home and each account has its own."""
    while True:
        port = secrets.choice(_LASTING_PORTS)
        with suppress(UnavailableError):
            require_free(port)
            return port
