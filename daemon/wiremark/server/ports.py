"""Listening on loopback."""

import errno
import secrets
import socket
from contextlib import suppress

from wiremark.errors import UnavailableError

# Below the ports that systems hand to outgoing connections, so a stored one stays free.
_LASTING_PORTS = range(20_000, 32_000)


def listen(port: int) -> list[socket.socket]:
    """Both loopback addresses: `localhost` may mean either, so neither is left to a squatter."""
    sockets = []
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            sockets.append(socket.create_server((host, port), family=family))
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


def require_free(port: int) -> None:
    for opened in listen(port):
        opened.close()


def free_port() -> int:
    """A random one, so that each home and each account has its own."""
    while True:
        port = secrets.choice(_LASTING_PORTS)
        with suppress(UnavailableError):
            require_free(port)
            return port
