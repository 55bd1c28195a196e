"""Which model drafts when none is named."""

import json
from pathlib import Path

import psutil

from wiremark import home
from wiremark.models import library
from wiremark.models.architecture import read_json

STANDARD = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LIGHT = "HuggingFaceTB/SmolLM2-360M-Instruct"
_MEMORY_FOR_STANDARD = 7 * 2**30


def default_model() -> str:
    """The user's choice while it is installed, or else the better model that fits in memory."""
    if _choice().exists() and library.folder(chosen := read_json(_choice())["model"]).exists():
        return str(chosen)
    return STANDARD if psutil.virtual_memory().total >= _MEMORY_FOR_STANDARD else LIGHT


def choose_default(model: str) -> None:
    choice = {"version": 1, "model": library.full_name(model)}
    home.write_atomically(_choice(), json.dumps(choice).encode())


def _choice() -> Path:
    return home.folder() / "default-model.json"
