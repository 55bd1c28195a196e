"""Who may use the daemon: holders of its token, and of the one-time codes that lead to one."""

import hmac
import secrets
import time
from dataclasses import replace

from aiohttp import web

from wiremark.desktop.address import Address, new_token

CODE_SECONDS = 300


class Access:
    def __init__(self, lasting: Address) -> None:
        self.lasting = lasting
        # Whoever serves this port next can read what the app stored, so its token ends with us.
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
        return self._deadlines.pop(code, -1.0) > time.monotonic()


ACCESS = web.AppKey("access", Access)
