"""Reading requests' bodies and writing replies'."""

import asyncio
import json
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from wiremark.errors import InputError, invalid_fields, require_whole_characters

MAX_BODY_BYTES = 32_000_000
# Large bodies are read one at a time, so a client that stops sending would hold up the others.
STALL_SECONDS = 30.0

Model = TypeVar("Model", bound=BaseModel)


class Body:
    """A request's body, read only as far as is asked. The rest waits with the client."""

    def __init__(self, request: web.Request, limit: int) -> None:
        self._stream, self._limit = request.content, limit
        self.received = bytearray()
        self._require_size(request.content_length or 0)

    async def ends_within(self, size: int) -> bool:
        """Read until the body ends, or until more than `size` bytes have come."""
        while len(self.received) <= size and (chunk := await self._next_chunk()):
            self.received += chunk
            self._require_size(len(self.received))
        return len(self.received) <= size

    async def take(self) -> bytes:
        """All of the body. No copy is kept, so its memory is freed once the caller is done."""
        await self.ends_within(self._limit)
        content, self.received = bytes(self.received), bytearray()
        return content

    async def _next_chunk(self) -> bytes:
        try:
            async with asyncio.timeout(STALL_SECONDS):
                return await self._stream.readany()
        except TimeoutError:
            raise web.HTTPRequestTimeout(
                text="The request stopped arriving before its end. Send it again."
            ) from None

    def _require_size(self, size: int) -> None:
        if size > self._limit:
            raise web.HTTPRequestEntityTooLarge(
                self._limit,
                text=f"That is more than wiremark takes ({self._limit / 1e6:g} MB). "
                "Send it in parts.",
            )


async def read_bytes(request: web.Request, limit: int = MAX_BODY_BYTES) -> bytes:
    return await Body(request, limit).take()


async def read_json(request: web.Request, model: type[Model], limit: int = MAX_BODY_BYTES) -> Model:
    return parse_json(await read_bytes(request, limit), model)


def parse_json(body: bytes | bytearray, model: type[Model]) -> Model:
    """The body as `model`. An empty one stands for `{}`."""
    try:
        fields = json.loads(body or b"{}")
        written_out = json.dumps(fields, ensure_ascii=False)
    except RecursionError:
        raise InputError("The request's JSON is nested too deeply. Send a flat object.") from None
    except ValueError as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None
    require_whole_characters(written_out, "request")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid_fields("The request", error) from None


def json_reply(value: object, status: int = 200) -> web.Response:
    """`value` is a model, a dataclass or plain values. Bytes are written in hexadecimal."""
    body = to_json(value, bytes_mode="hex", inf_nan_mode="null")
    return web.Response(body=body, status=status, content_type="application/json")
