"""Other engines' watermarks. Each engine is one file, named in the table here.

The table also names the file's `EngineConfig`, unless it has several. Then the file's
`kind(fields)` picks the one that those fields belong to.
"""

import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from wiremark.engines.base.config import EngineConfig
from wiremark.errors import InputError

ENGINES = {
    "vllm": "vllm:Vllm",
    "sglang": "sglang",
    "tensorrt-llm": "tensorrt:TensorRt",
    "transformers": "transformers",
    "text-generation-inference": "tgi:Tgi",
    "synthid-text": "synthid_text",
    "lm-watermarking": "lm_watermarking",
    "unigram-watermark": "unigram:Unigram",
    "markllm": "markllm",
    "textseal": "textseal:TextSeal",
    "textseal-repo": "textseal_repo",
    "three_bricks": "three_bricks:ThreeBricks",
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
    module, config = _load(engine)
    kind: type[EngineConfig] = config or module.kind(fields)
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
    module, _ = _load(engine)
    formats: dict[str, dict[str, Any]] = module.fresh()
    if scheme is not None and scheme not in formats:
        raise InputError(f"{engine} has no scheme {scheme!r}. Choose from: {', '.join(formats)}.")
    return formats[scheme or next(iter(formats))]


def _load(engine: str) -> tuple[Any, type[EngineConfig] | None]:
    file, _, config = ENGINES[canonical_name(engine)].partition(":")
    module = import_module(f"{__name__}.{file}")
    return module, getattr(module, config) if config else None
