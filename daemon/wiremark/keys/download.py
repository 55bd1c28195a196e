"""Fetching a key file from an HTTPS address that the user gives."""

import http.client
import ssl
import time
from urllib import error, request

from wiremark.errors import InputError, UnavailableError

_SECONDS = 20


def download(address: str, limit: int) -> bytes:
    """At most one byte over `limit`. A redirection to anything but HTTPS is refused."""
    opener = request.OpenerDirector()
    for handler in (
        request.ProxyHandler(),
        _OnlyHttps(),
        request.HTTPSHandler(context=ssl.create_default_context()),
        request.HTTPRedirectHandler(),
        request.HTTPErrorProcessor(),
        request.HTTPDefaultErrorHandler(),
    ):
        opener.add_handler(handler)
    opener.addheaders = [("User-Agent", "wiremark")]
    deadline, content = time.monotonic() + _SECONDS, b""
    try:
        with opener.open(address, timeout=_SECONDS) as response:
            while more := response.read1(limit + 1 - len(content)):
                content += more
                if time.monotonic() > deadline:
                    raise TimeoutError("it took too long")
    except InputError:
        raise
    except error.HTTPError as refusal:
        raise InputError(f"The server answered {refusal.code}. Check the address.") from None
    except (ValueError, http.client.InvalidURL):
        raise InputError("That is not a web address. Give one that starts with https://.") from None
    except (OSError, http.client.HTTPException) as failure:
        cause = failure.reason if isinstance(failure, error.URLError) else type(failure).__name__
        raise UnavailableError(
            f"The key file could not be fetched ({cause}). Check the address and the network."
        ) from None
    return content


class _OnlyHttps(request.BaseHandler):
    def default_open(self, asked: request.Request) -> None:
        if asked.type != "https":
            raise InputError(
                "Keys are fetched over HTTPS only, since others could be changed on the way. Give "
                "an https:// address, or save the file and import that."
            )
