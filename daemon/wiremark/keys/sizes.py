"""Guessing the vocabulary size and device of an engine, on which some marks depend."""

import json
from collections.abc import Sequence
from typing import Any

from wiremark.engines.base.config import EngineConfig
from wiremark.engines.base.deployment import DEVICES, VOCAB_SIZES
from wiremark.errors import InputError
from wiremark.models import hub
from wiremark.models.tokenizer import load_tokenizer

# Output layers are padded to a multiple of one of these.
_PADDINGS = (8, 16, 32, 64, 128, 256, 512, 1024)
_COMMON_PADDINGS = (64, 128)


def likely_settings(
    config: EngineConfig, model: str, size: int | None, device: str | None
) -> list[dict[str, Any]]:
    """Settings for each distinct mark that a server may make, given what is known of it.

    The first is for a CPU and the usual size. The key's fingerprint and its own drafts use that.
    """
    sizes = [size]
    if config.sizing and size is None:
        sizes = [_usual_size(config, model), *possible_sizes(config, model, _COMMON_PADDINGS)]
    devices = [device] if device else DEVICES
    # Each guess costs time and sensitivity, so the less usual sizes get only two devices.
    servers = [(sizes[0], one) for one in devices]
    servers += [(other, one) for other in sizes[1:] for one in devices[:2]]
    likely = [config.settings(*server) for server in servers]
    if len(likely) == 1:
        return likely
    distinct: dict[bytes, dict[str, Any]] = {}
    for settings in likely:
        distinct.setdefault(config.format(settings).identity, settings)
    return list(distinct.values())


def _usual_size(config: EngineConfig, model: str) -> int:
    if config.sizing == "tokenizer":
        return load_tokenizer(model).size
    if size := _logits_width(model):
        return size
    raise InputError(
        f"{model} has no config.json with a vocab_size, and this format needs one. Give the "
        "vocabulary size (--vocab-size), or a marked text to find it from (--sample)."
    )


def possible_sizes(
    config: EngineConfig, model: str, paddings: Sequence[int] = _PADDINGS
) -> list[int]:
    """The vocabulary sizes that an engine may have used for this model, the likeliest first."""
    tokens, width = load_tokenizer(model).size, _logits_width(model)
    stated = [tokens, width] if config.sizing == "tokenizer" else [width, tokens]
    padded = [tokens + -tokens % multiple for multiple in paddings]
    return [size for size in dict.fromkeys(stated + padded) if size and size in VOCAB_SIZES]


def _logits_width(model: str) -> int | None:
    path = hub.fetch_optional(model, "config.json")
    try:
        config = json.loads(path.read_bytes()) if path else {}
        # A model that also reads images describes its language model under `text_config`.
        size = config.get("text_config", config).get("vocab_size")
    except (ValueError, AttributeError):
        raise InputError(f"{path} is not a model's configuration. Fetch it again.") from None
    return size if isinstance(size, int) else None
