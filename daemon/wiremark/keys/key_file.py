"""The signed file in which a key is handed out. Everything in one is untrusted until checked."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, JsonValue, ValidationError

from wiremark import schemes
from wiremark.errors import InputError, invalid_fields
from wiremark.keys import envelope, signer
from wiremark.keys.key import Key
from wiremark.keys.signer import Seal, Signer
from wiremark.models.tokenizer import load_tokenizer

SUFFIX = ".wiremark-key"
MAX_BYTES = 1 << 16

Holds = Literal["public key", "public network", "shared part", "whole key"]

WHO_CAN_FORGE: dict[Holds, str] = {
    "public key": "Only the issuer can make this mark. The file can check it and nothing more, so "
    "it is safe to publish.",
    "public network": "Anyone who has this file can forge the mark, with some effort. Its checks "
    "are approximate, so they never give “found”.",
    "shared part": "Anyone who has this file can forge a mark that passes its check. The issuer "
    "holds back a second part, which can confirm a long draft and which no forger can imitate.",
    "whole key": "Anyone who has this file can make the same mark as the issuer, and nobody could "
    "tell. Keep it from those whose work is checked.",
}

# A file may never name a path, since that would have its reader open files of the issuer's choice.
_HUB_ID = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,95}(/[A-Za-z0-9][A-Za-z0-9_.-]{0,95})?$"
_Word = Annotated[str, Field(pattern="^[A-Za-z0-9_.-]{1,40}$")]


class _Strict(BaseModel, frozen=True, extra="forbid", strict=True):
    pass


class _Contents(_Strict):
    name: Annotated[str, Field(max_length=80)]
    fingerprint: str
    holds: Holds
    scheme: _Word
    engine: _Word | None
    settings: dict[_Word, JsonValue]
    models: Annotated[list[Annotated[str, Field(pattern=_HUB_ID)]], Field(max_length=16)]
    # The digests of vocabularies that the issuer has only as folders.
    unpublished: Annotated[
        list[Annotated[str, Field(pattern="^[0-9a-f]{64}$")]], Field(max_length=16)
    ]
    retired: bool
    material: Annotated[str, Field(pattern="^([0-9a-f]{2})+$")]


class _File(BaseModel, extra="forbid"):
    key: dict[str, Any]
    seal: Seal


@dataclass(frozen=True)
class KeyFile:
    """A file whose signature fits. That says nothing yet of who its issuer really is."""

    key: Key
    issuer: Signer
    holds: Holds
    unpublished: list[str]


def holds(key: Key) -> Holds:
    """What a file of this key contains."""
    mark = key.public().mark
    if key.engine:
        return "whole key"
    if mark.unforgeable:
        return "public key"
    recipe = schemes.recipe(key.scheme, key.settings)
    if recipe.public_part(secret := recipe.new_secret()) == secret:
        return "whole key"
    return "shared part" if mark.exact else "public network"


def write(key: Key) -> bytes:
    """The public part of `key`, signed by this home."""
    models = [name for name in key.tokenizers if re.match(_HUB_ID, name)]
    folders = [name for name in key.tokenizers if name not in models and key.mark.needs_tokens]
    contents = _Contents(
        name=key.name,
        fingerprint=key.fingerprint,
        holds=holds(key),
        scheme=key.scheme,
        engine=key.engine,
        settings=dict(key.settings),
        models=models,
        unpublished=[load_tokenizer(folder).digest for folder in folders],
        retired=key.retired,
        material=key.public().secret.hex(),
    ).model_dump()
    seal = signer.seal("key file", _canonical(contents))
    return envelope.enclosed("key file", {"key": contents, "seal": seal.model_dump()})


def read(content: bytes) -> KeyFile:
    try:
        file = _File.model_validate(envelope.opened(content, "key file", MAX_BYTES))
        if not file.seal.fits("key file", _canonical(file.key)):
            raise InputError(
                "This key file was changed after its issuer signed it. Get a fresh copy."
            )
        contents = _Contents.model_validate(file.key)
    except ValidationError as error:
        raise InputError(_harmless(str(invalid_fields("This key file", error)))) from None
    key = Key(
        name=contents.name,
        scheme=contents.scheme,
        settings=contents.settings,
        secret=bytes.fromhex(contents.material),
        tokenizers=tuple(contents.models),
        engine=contents.engine,
        origin="imported",
        issuer=file.seal.signer.name,
        issuer_key=file.seal.signer.public_key,
        retired=contents.retired,
    )
    if not _well_formed(key) or (key.fingerprint, holds(key)) != (
        contents.fingerprint,
        contents.holds,
    ):
        raise InputError("This key file does not hold what it says. Ask its issuer for another.")
    return KeyFile(key, file.seal.signer, contents.holds, contents.unpublished)


def _canonical(contents: dict[str, Any]) -> bytes:
    """Layout and line ends are not signed, so mail programs and editors may change them."""
    return json.dumps(contents, sort_keys=True, separators=(",", ":")).encode()


def _harmless(message: str) -> str:
    """The names of refused fields are the file's own words, which could redraw a terminal."""
    return "".join(letter for letter in message[:500] if letter.isprintable())


def _well_formed(key: Key) -> bool:
    if key.engine:
        size, device = key.settings.get("vocab_size"), key.settings.get("rng_device", "cpu")
        if not isinstance(size, int | None) or not isinstance(device, str):
            return False
        config = key.engine_config
        return (config.scheme, config.settings(size, device)) == (key.scheme, key.settings)
    recipe = schemes.recipe(key.scheme, key.settings)
    return len(key.secret) == len(recipe.public_part(recipe.new_secret()))
