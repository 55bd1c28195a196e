"""The keys that engines publish, over the tokenizers of popular models."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from wiremark import home
from wiremark.errors import WiremarkError
from wiremark.keys.key import Key
from wiremark.marks.scheme import Vocabulary
from wiremark.models import hub
from wiremark.models.tokenizer import DEFAULT_TOKENIZER, load_tokenizer

# family: (an ungated model with its tokenizer, the width of the family's logits)
FAMILIES = {
    "smollm2": (DEFAULT_TOKENIZER, 49152),
    "gpt2": ("openai-community/gpt2", 50257),
    "llama3": ("unsloth/Llama-3.2-1B-Instruct", 128256),
    "qwen": ("Qwen/Qwen2.5-0.5B-Instruct", 151936),
    "mistral": ("unsloth/Mistral-Nemo-Instruct-2407", 131072),
}
# Only models this small are served without a graphics card.
_SMALL = ("smollm2", "gpt2")

# Reports give the date by which a key was fixed. Update it when adding a key.
_LISTED = datetime(2027, 1, 1, tzinfo=UTC)
_FIRST_WAIT_SECONDS = 10
_RETRY_SECONDS = 3600


@cache
def keys() -> tuple[Key, ...]:
    """Several may share a name: one for each vocabulary size and device that makes a difference."""
    from wiremark.engines.base.published import OF_RESEARCH, OF_SERVERS

    distinct: dict[tuple[str, str], Key] = {}
    for name, (engine, fields) in (OF_SERVERS | OF_RESEARCH).items():
        # Each tokenizer tried costs time and sensitivity, so keys from papers get only GPT-2's.
        for family in FAMILIES if name in OF_SERVERS else ["gpt2"]:
            model, size = FAMILIES[family]
            for device in ("cpu", "cuda") if family in _SMALL else ("cuda",):
                key = Key.from_engine(name, engine, fields, model, size, device)
                label = name, str(key.settings)
                models = tuple(dict.fromkeys([*distinct.get(label, key).tokenizers, model]))
                distinct[label] = replace(
                    key, tokenizers=models, origin="well_known", added=_LISTED
                )
    return tuple(distinct.values())


def ready_keys(name: str | None = None) -> list[Key]:
    """All of them, or those of one name, after starting to download any missing tokenizers.

    Only the very first call on a computer waits for that, and only briefly. A key whose tokenizer
    is still missing is reported as not checked.
    """
    chosen = [key for key in keys() if name is None or key.name == name.casefold()]
    if chosen:
        fetch_tokenizers(patience=0 if _stamp().exists() else _FIRST_WAIT_SECONDS)
    return chosen


def vocabulary(model: str) -> Vocabulary:
    """The tokenizer to read well-known keys with. This never downloads."""
    from wiremark.models.packed import load_packed

    # The default one is loaded anyway, for the user's own key and for the assistant.
    return (
        load_tokenizer(model, download=False) if model == DEFAULT_TOKENIZER else load_packed(model)
    )


_starting = threading.Lock()
_downloads: dict[str, threading.Thread] = {}


def fetch_tokenizers(patience: float | None = None) -> None:
    """Download the missing tokenizers, unless that was tried lately. Wait `patience` seconds."""
    with _starting:
        due = not _stamp().exists() or time.time() - _stamp().stat().st_mtime > _RETRY_SECONDS
        if not due or any(download.is_alive() for download in _downloads.values()):
            return
        for model, _ in FAMILIES.values():
            _downloads[model] = threading.Thread(target=_fetch, args=[model], daemon=True)
            _downloads[model].start()
    began = time.monotonic()
    for download in _downloads.values():
        download.join(None if patience is None else max(began + patience - time.monotonic(), 0))
    # The attempt is noted last, so that a process started meanwhile, as in a pipe, waits too.
    _stamp().touch()


def _fetch(model: str) -> None:
    with suppress(WiremarkError):
        hub.fetch(model, "tokenizer.json")
        vocabulary(model)


def _stamp() -> Path:
    return home.cache_folder() / "well-known-tokenizers-tried"
