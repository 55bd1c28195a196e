"""Files of a model, from a folder or the Hugging Face hub. Nothing else uses the network."""

import os
from pathlib import Path

from wiremark.errors import InputError, UnavailableError

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def local_file(model: str, name: str) -> Path | None:
    """The file if it is already on this computer."""
    if Path(model).is_dir():
        path = Path(model, name)
        return path if path.is_file() else None
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, name)
    except ValueError:
        raise InputError(
            f"{model!r} is neither a folder nor a model id. Give a model's folder, or an id such "
            "as HuggingFaceTB/SmolLM2-360M-Instruct."
        ) from None
    return Path(cached) if isinstance(cached, str) else None


def fetch(model: str, name: str) -> Path:
    """The file, downloaded only if it is not here yet."""
    if path := local_file(model, name):
        return path
    if Path(model).is_dir():
        raise InputError(f"The folder {model} has no {name}. Give the model's own folder.")
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except (OSError, errors.EntryNotFoundError) as error:
        raise UnavailableError(
            f"Could not download {name} of {model}. Check the name and the network; a gated model "
            "needs `hf auth login`. A folder that holds the model's files works too."
        ) from error
