"""Other engines' watermarks. Each engine is one file, named in the table here.

A file's `kind(fields)` picks the `EngineConfig` that those fields belong to.
"""

import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from wiremark.engines.base.config import EngineConfig
from wiremark.errors import InputError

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
    """The name in `ENGINES` of an engine that the user calls "vLLM" or "TGI", say."""
    names = {name.replace("_", "-"): name for name in ENGINES}
    names["tgi"] = "text-generation-inference"
    normalised = engine.lower().replace("_", "-")
    if normalised not in names:
        raise InputError(f"There is no engine {engine!r}. Choose from: {', '.join(ENGINES)}.")
    return names[normalised]


def configure(engine: str, fields: Mapping[str, Any]) -> EngineConfig:
    """An engine's watermark settings, checked. This opens no file, whatever the fields name."""
    kind: type[EngineConfig] = _module(engine).kind(fields)
    return kind.checked(fields, f"This {engine} configuration")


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
    formats: dict[str, dict[str, Any]] = _module(engine).fresh()
    if scheme is not None and scheme not in formats:
        raise InputError(f"{engine} has no scheme {scheme!r}. Choose from: {', '.join(formats)}.")
    return formats[scheme or next(iter(formats))]


def _module(engine: str) -> Any:
    return import_module(f"{__name__}.{ENGINES[canonical_name(engine)]}")
