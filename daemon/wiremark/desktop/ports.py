"""Listening on loopback."""

import errno
import os
import secrets
import socket
from contextlib import ExitStack, suppress

from wiremark.errors import UnavailableError

# Below the ports that systems hand to outgoing connections, so a stored one stays free.
_LASTING_PORTS = range(20_000, 32_000)


def listen(port: int) -> list[socket.socket]:
    return _open(port, listening=True)


def require_free(port: int) -> None:
    """Only binds: a listener that is slow to close would itself keep the port from the daemon."""
    for opened in _open(port, listening=False):
        opened.close()


def _open(port: int, *, listening: bool) -> list[socket.socket]:
    """Both loopback addresses: `localhost` may mean either, so neither is left to a squatter."""
    sockets = []
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            sockets.append(_socket(family, (host, port), listening))
        except OSError as error:
            taken = error.errno in (errno.EADDRINUSE, errno.EACCES)
            if family == socket.AF_INET6 and not taken:
                break  # this computer has no IPv6
            for opened in sockets:
                opened.close()
            if not taken:
                raise
            raise UnavailableError(
                f"Port {port} is reserved, or another program is using it. Close that program, or "
                "run `wiremark serve --port 0` once to move to a free port."
            ) from error
    return sockets


def _socket(
    family: socket.AddressFamily, address: tuple[str, int], listening: bool
) -> socket.socket:
    if listening:
        return socket.create_server(address, family=family)
    with ExitStack() as on_failure:
        probe = on_failure.enter_context(socket.socket(family))
        # As `create_server` does. On Windows the option would let a taken port be bound.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        probe.bind(address)
        on_failure.pop_all()
    return probe


def free_port() -> int:
    """A random one, so that each home and each account has its own."""
    while True:
        port = secrets.choice(_LASTING_PORTS)
        with suppress(UnavailableError):
            require_free(port)
            return port
