"""Other engines' watermarks. Each engine is one file, named in the table here.

A file's `kind(fields)` picks the `EngineConfig` that those fields belong to.
"""

import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from wiremark.engines.base.config import EngineConfig
from wiremark.errors import InputError, invalid_fields

ENGINES = {
    "vllm": "vllm",
    "sglang": "sglang",
    "tensorrt-llm": "tensorrt",
    "transformers": "transformers",
    "text-generation-inference": "tgi",
    "synthid-text": "synthid_text",
    "lm-watermarking": "lm_watermarking",
    "unigram-watermark": "unigram",
    "markllm": "markllm",
    "textseal": "textseal",
    "textseal-repo": "textseal_repo",
    "three_bricks": "three_bricks",
}

# wiremark makes keys for these. Their files also have `fresh()`: new settings by scheme.
SERVERS = ("vllm", "sglang", "tensorrt-llm", "transformers")


def canonical_name(engine: str) -> str:
    """The table's spelling of a name such as "vLLM" or "TGI"."""
    names = {name.replace("_", "-"): name for name in ENGINES}
    names["tgi"] = "text-generation-inference"
    spelt = engine.lower().replace("_", "-")
    if spelt not in names:
        raise InputError(f"There is no engine {engine!r}. Choose from: {', '.join(ENGINES)}.")
    return names[spelt]


def configure(engine: str, fields: Mapping[str, Any]) -> EngineConfig:
    """An engine's watermark settings, checked. This opens no file, whatever the fields name."""
    kind: type[EngineConfig] = _module(engine).kind(fields)
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise invalid_fields(f"This {engine} configuration", error) from None


def restore(engine: str, secret: bytes) -> EngineConfig:
    """The configuration whose `to_json()` a key holds."""
    try:
        fields = dict(json.loads(secret))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"This key holds no {engine} configuration. Import it again.") from None
    return configure(engine, fields)


def fresh_fields(engine: str, scheme: str | None = None) -> dict[str, Any]:
    """Fields with a new secret, under the engine's first format unless `scheme` names one."""
    if canonical_name(engine) not in SERVERS:
        raise InputError(f"wiremark makes keys for {', '.join(SERVERS)}, but not for {engine}.")
    offers: dict[str, dict[str, Any]] = _module(engine).fresh()
    if scheme is not None and scheme not in offers:
        raise InputError(f"{engine} has no scheme {scheme!r}. Choose from: {', '.join(offers)}.")
    return offers[scheme or next(iter(offers))]


def _module(engine: str) -> Any:
    return import_module(f"{__name__}.{ENGINES[canonical_name(engine)]}")
