"""The Keys page. No reply holds key material: an export goes straight to the Downloads folder."""

import secrets
from collections import OrderedDict
from datetime import datetime

import platformdirs
from aiohttp import web
from pydantic import BaseModel

from wiremark import home, schemes
from wiremark.errors import InputError
from wiremark.keys import signer, store
from wiremark.keys.files import key_file, sharing
from wiremark.keys.files.download import download
from wiremark.keys.key import Key, Origin
from wiremark.keys.record import Record
from wiremark.server import work
from wiremark.server.bodies import json_reply, read_bytes, read_json
from wiremark.server.protocol import Request

routes = web.RouteTableDef()

_MOST_OFFERS = 4
# What is imported is the very file that the user was shown, whatever its server sends next.
_offered: OrderedDict[str, key_file.KeyFile] = OrderedDict()


class StoredKey(BaseModel, from_attributes=True):
    name: str
    fingerprint: str
    scheme: str
    engine: str | None
    origin: Origin
    issuer: str | None
    added: datetime
    retired: bool
    only_copy: bool
    problem: str | None = None  # why it cannot be opened


class KeyList(BaseModel):
    keys: list[StoredKey]
    schemes: list[str]  # the default comes first
    identity: signer.Signer | None


class NewKey(Request):
    name: str
    scheme: str = schemes.DEFAULT_SCHEME


class RetireKey(Request):
    name: str
    retired: bool = True


class RemoveKey(Request):
    name: str
    even_if_only_copy: bool = False


class SignAs(Request):
    name: str


class ExportKey(Request):
    name: str


class ExportedKey(BaseModel):
    path: str
    offer: sharing.Offer


class KeyAddress(Request):
    address: str


class OfferedKey(BaseModel):
    ticket: str
    offer: sharing.Offer


class ImportKey(Request):
    ticket: str


TYPES = [
    KeyList,
    NewKey,
    RetireKey,
    RemoveKey,
    SignAs,
    ExportKey,
    ExportedKey,
    KeyAddress,
    OfferedKey,
    ImportKey,
]


@routes.get("/v1/keys")
async def list_keys(_: web.Request) -> web.Response:
    return await work.quick(_key_list)


@routes.post("/v1/keys/new")
async def new(request: web.Request) -> web.Response:
    asked = await read_json(request, NewKey)
    await work.quick(lambda: store.add(Key.new(asked.name, asked.scheme)))
    return await work.quick(_key_list)


@routes.post("/v1/keys/retire")
async def retire(request: web.Request) -> web.Response:
    asked = await read_json(request, RetireKey)
    await work.quick(store.retire, asked.name, retired=asked.retired)
    return await work.quick(_key_list)


@routes.post("/v1/keys/remove")
async def remove(request: web.Request) -> web.Response:
    await work.quick(_remove, await read_json(request, RemoveKey))
    return await work.quick(_key_list)


@routes.post("/v1/keys/identity")
async def sign_as(request: web.Request) -> web.Response:
    await work.quick(signer.rename, (await read_json(request, SignAs)).name)
    return await work.quick(_key_list)


@routes.post("/v1/keys/export")
async def export(request: web.Request) -> web.Response:
    return json_reply(await work.lengthy(_export, await read_json(request, ExportKey)))


@routes.post("/v1/keys/offer")
async def offer(request: web.Request) -> web.Response:
    """The body is a key file."""
    return await _offer(await read_bytes(request, key_file.MAX_BYTES))


@routes.post("/v1/keys/fetch")
async def fetch(request: web.Request) -> web.Response:
    address = (await read_json(request, KeyAddress)).address.strip()
    return await _offer(await work.lengthy(download, address, key_file.MAX_BYTES))


@routes.post("/v1/keys/import")
async def import_key(request: web.Request) -> web.Response:
    file = _offered.pop((await read_json(request, ImportKey)).ticket, None)
    if file is None:
        raise InputError("That key is no longer waiting to be imported. Open its file again.")
    await work.lengthy(sharing.accept, file)
    return await work.quick(_key_list)


async def _offer(content: bytes) -> web.Response:
    file = await work.quick(key_file.read, content)
    _offered[ticket := secrets.token_hex(16)] = file
    if len(_offered) > _MOST_OFFERS:
        _offered.popitem(last=False)
    return json_reply(OfferedKey(ticket=ticket, offer=await work.quick(sharing.offer, file)))


def _key_list() -> web.Response:
    held = KeyList(
        keys=[_stored_key(record) for record in store.records()],
        schemes=list(schemes.SCHEMES),
        identity=signer.current(),
    )
    return json_reply(held)


def _stored_key(record: Record) -> StoredKey:
    return StoredKey.model_validate(record).model_copy(update={"problem": store.problem_of(record)})


def _remove(asked: RemoveKey) -> None:
    if store.record_of(asked.name).only_copy and not asked.even_if_only_copy:
        raise InputError("This key is in no backup. Back it up, or set even_if_only_copy.")
    store.remove(asked.name)


def _export(asked: ExportKey) -> ExportedKey:
    content = sharing.export(asked.name)
    offer = sharing.offer(key_file.read(content))
    downloads = platformdirs.user_downloads_path()
    folder = downloads if downloads.is_dir() else home.folder("exports")
    return ExportedKey(path=str(sharing.save_in(folder, content)), offer=offer)
