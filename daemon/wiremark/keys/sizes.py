"""The vocabulary size that an engine ran with, which is part of some keys."""

import json

from wiremark.engines.config import Config
from wiremark.errors import InputError
from wiremark.models import hub
from wiremark.models.tokenizer import load_tokenizer

# Output layers are padded to a multiple of one of these.
_PADDINGS = (8, 16, 32, 64, 128, 256, 512, 1024)


def usual_size(config: Config, model: str) -> int:
    if config.sizing == "tokenizer":
        return load_tokenizer(model).size
    if size := _logits_width(model):
        return size
    raise InputError(
        f"{model} has no config.json with a vocab_size, and this format needs one. Give the "
        "vocabulary size (--vocab-size), or a marked text to find it from (--sample)."
    )


def possible_sizes(config: Config, model: str) -> list[int]:
    """The likeliest first."""
    tokens, width = load_tokenizer(model).size, _logits_width(model)
    stated = [tokens, width] if config.sizing == "tokenizer" else [width, tokens]
    padded = [tokens + -tokens % multiple for multiple in _PADDINGS]
    return [size for size in dict.fromkeys(stated + padded) if size]


def _logits_width(model: str) -> int | None:
    path = hub.fetch_optional(model, "config.json")
    try:
        config = json.loads(path.read_bytes()) if path else {}
        # A model that also reads images describes its language part apart.
        size = config.get("text_config", config).get("vocab_size")
    except (ValueError, AttributeError):
        raise InputError(f"{path} is not a model's configuration. Fetch it again.") from None
    return size if isinstance(size, int) else None
