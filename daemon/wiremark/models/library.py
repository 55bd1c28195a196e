"""The models that are ready to run on this computer, each in a folder of the cache."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from wiremark import home
from wiremark.errors import InputError
from wiremark.models import hub
from wiremark.models.architecture import Architecture
from wiremark.models.progress import OnProgress, silently

MANIFEST = "model.json"
WEIGHTS = "weights.bin"
TOKENIZER = "tokenizer.json"


class Manifest(BaseModel, frozen=True):
    """All that running a model takes, beside its graphs and its tokenizer."""

    version: Literal[2] = 2
    model: str
    stamp: str
    weights_bytes: int = 0
    architecture: Architecture
    chat_template: str | None
    template_tokens: dict[str, str]  # such as bos_token, which templates mention by name
    end_ids: frozenset[int]  # any of these ends a reply


def full_name(model: str | Path) -> str:
    """A hub id as it is, and a folder as a path that holds from any working directory."""
    path = Path(model).expanduser()
    return str(path.resolve()) if path.is_dir() else str(model)


def folder(model: str) -> Path:
    digest = hashlib.sha256(full_name(model).encode(errors="replace")).hexdigest()
    return home.cache_folder("models") / digest[:16]


def lock(model: str) -> FileLock:
    return FileLock(folder(model).with_suffix(".lock"))


def stamp(model: str) -> str:
    """Changes when a folder's weights do, so that a retrained model is exported again."""
    files = sorted(Path(full_name(model)).glob("*.safetensors"))
    return " ".join(f"{file.stat().st_size}:{file.stat().st_mtime_ns}" for file in files)


def manifest(model: str) -> Manifest | None:
    """The model's manifest, if its export is whole and up to date."""
    found = _read(folder(model))
    return found if found and found.stamp == stamp(model) else None


def install(model: str, on_progress: OnProgress = silently) -> Manifest:
    """Download and export the model, if that is still to be done."""
    if not (found := manifest(model)):
        from wiremark.models.export.convert import export

        found = export(full_name(model), on_progress)
    _copy_tokenizer(found.model)
    return found


def local_tokenizer(model: str) -> Path | None:
    """The model's tokenizer, if it is on this computer."""
    copy = folder(model) / TOKENIZER
    return copy if copy.exists() else hub.local_file(model, TOKENIZER)


def _copy_tokenizer(model: str) -> None:
    """Other programs clear and update the hub's cache, which an installed model must outlive."""
    copy = folder(model) / TOKENIZER
    if not Path(model).is_dir() and (source := local_tokenizer(model)) and source != copy:
        with suppress(OSError):  # a cache that cannot be written to still serves
            home.write_atomically(copy, source.read_bytes())


def installed() -> list[Manifest]:
    folders = (path for path in home.cache_folder("models").iterdir() if not path.suffix)
    return sorted(filter(None, map(_read, folders)), key=lambda found: found.model)


def size(model: str) -> int:
    """The bytes that the model's export takes on disk."""
    return sum(file.stat().st_size for file in folder(model).iterdir())


def remove(model: str) -> None:
    with lock(model):
        if not folder(model).exists():
            raise InputError(f"{model} is not installed. `wiremark models list` shows what is.")
        (folder(model) / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(folder(model))


def _read(path: Path) -> Manifest | None:
    try:
        found = Manifest.model_validate_json((path / MANIFEST).read_bytes())
        return found if (path / WEIGHTS).stat().st_size >= found.weights_bytes else None
    except (OSError, ValidationError):
        return None
