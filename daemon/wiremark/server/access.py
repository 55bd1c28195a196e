"""Who may use the daemon: holders of its token, and of the one-time codes that lead to one."""

import hmac
import math
import secrets
import time
from dataclasses import replace

from aiohttp import web

from wiremark.desktop.address import Address, new_token

CODE_SECONDS = 300


class Access:
    def __init__(self, lasting: Address) -> None:
        self.lasting = lasting
        # The web app stores its token in the browser, where any program that later serves this
        # port could read it. So the app gets a token that ends with this daemon.
        self.session = replace(lasting, token=new_token())
        self._deadlines: dict[str, float] = {}

    def accepts(self, token: str) -> bool:
        offered = token.encode(errors="replace")
        known = (self.lasting.token, self.session.token)
        return any(hmac.compare_digest(offered, ours.encode()) for ours in known)

    def new_code(self) -> str:
        now, code = time.monotonic(), secrets.token_urlsafe(24)
        self._deadlines = {code: end for code, end in self._deadlines.items() if end > now}
        self._deadlines[code] = now + CODE_SECONDS
        return code

    def redeem(self, code: str) -> bool:
        return self._deadlines.pop(code, -math.inf) > time.monotonic()


ACCESS = web.AppKey("access", Access)
