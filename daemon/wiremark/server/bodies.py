"""Reading requests' bodies and writing replies'."""

import json
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from wiremark.errors import InputError, invalid_fields

# Room for the longest text that a check takes, even with each character escaped.
MAX_BODY_BYTES = 32_000_000

Model = TypeVar("Model", bound=BaseModel)


async def read_bytes(request: web.Request, limit: int = MAX_BODY_BYTES) -> bytes:
    too_large = web.HTTPRequestEntityTooLarge(
        limit, text=f"That is more than wiremark takes ({limit / 1e6:g} MB). Send it in parts."
    )
    if (request.content_length or 0) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


async def read_json(request: web.Request, model: type[Model], limit: int = MAX_BODY_BYTES) -> Model:
    """The body as `model`. An empty one stands for `{}`."""
    try:
        fields = json.loads(await read_bytes(request, limit) or b"{}")
        json.dumps(fields, ensure_ascii=False).encode()
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid_fields("The request", error) from None
    except UnicodeEncodeError:
        raise InputError("The request holds half of a surrogate pair. Copy it again.") from None
    except RecursionError:
        raise InputError("The request's JSON is nested too deeply. Send a flat object.") from None
    except ValueError as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None


def json_reply(value: object, status: int = 200) -> web.Response:
    """From a model, a dataclass or plain values, with bytes in hexadecimal."""
    body = to_json(value, bytes_mode="hex", inf_nan_mode="null")
    return web.Response(body=body, status=status, content_type="application/json")
