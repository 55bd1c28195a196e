"""Sentence embeddings: texts of like meaning get vectors that lie close together."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from wiremark.errors import UnavailableError
from wiremark.marks.arrays import Floats
from wiremark.models import hub
from wiremark.models.progress import OnProgress, silently
from wiremark.models.providers import ort
from wiremark.models.tokenizer import load_tokenizer

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
_GRAPH = "onnx/model_quantized.onnx"
_FILES = ("tokenizer.json", _GRAPH)
_FIRST, _LAST = 101, 102
_LONGEST = 254


def install_embedder(on_progress: OnProgress = silently) -> None:
    for name in _FILES:
        hub.fetch(EMBEDDER, name, on_progress)


def embed(texts: Sequence[str]) -> Floats:
    """[n, DIMENSIONS] rows of length 1, from each text's first 200 words or so.

    The model is 23 MB, and is downloaded at first use.
    """
    # Activations are rounded to one scale a run, so in a batch each text would sway the others.
    return np.array([_embed_one(text) for text in texts], np.float64).reshape(-1, DIMENSIONS)


def embed_if_ready(texts: Sequence[str]) -> Floats:
    """The same for a check, which must not wait for a download."""
    if not all(hub.local_file(EMBEDDER, name) for name in _FILES):
        raise UnavailableError(
            "This needs the sentence embedder (23 MB), which is not on this computer yet. "
            "Run `wiremark models add embedder`."
        )
    return embed(texts)


def _embed_one(text: str) -> Floats:
    ids = np.array([[_FIRST, *load_tokenizer(EMBEDDER).encode(text)[:_LONGEST], _LAST]], np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    total: Floats = _session().run(None, inputs)[0][0].sum(axis=0)
    return total / np.linalg.norm(total)


@cache
def _session() -> Any:
    options = ort.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return ort.InferenceSession(hub.fetch(EMBEDDER, _GRAPH), options, ["CPUExecutionProvider"])
