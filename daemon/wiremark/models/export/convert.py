"""From a model's published files to its folder in the library."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from wiremark import home
from wiremark.errors import InputError
from wiremark.models import hub
from wiremark.models.architecture import read_architecture, read_json
from wiremark.models.export.graph import Graph
from wiremark.models.export.weights import Checkpoint, appender
from wiremark.models.hub import OnProgress, Progress
from wiremark.models.manifest import MANIFEST, WEIGHTS, Manifest


def convert(model: str, stamp: str, folder: Path, on_progress: OnProgress) -> Manifest:
    """Download a model, and write its graphs, weights and manifest into `folder`."""
    manifest = _describe(model, stamp)
    checkpoint = Checkpoint([hub.fetch(model, name, on_progress) for name in _shards(model)])
    layers = manifest.architecture.num_hidden_layers
    with (folder / WEIGHTS).open("wb") as file:
        graph = Graph(manifest.architecture, checkpoint, appender(file))
        for layer in range(layers):
            graph.add_layer(layer)
            on_progress(Progress("export", layer + 1, layers))
        graphs = graph.finish()
        file.flush()
        os.fsync(file.fileno())
        manifest = manifest.model_copy(update={"weights_bytes": file.tell()})
    for precision, proto in graphs.items():
        home.write_atomically(folder / f"{precision}.onnx", proto.SerializeToString())
    home.write_atomically(folder / MANIFEST, manifest.model_dump_json().encode())
    return manifest


def _describe(model: str, stamp: str) -> Manifest:
    """Reads only the small files, so that a model is refused before its weights are fetched."""
    path = hub.fetch(model, "config.json")
    architecture = read_architecture(model, path)
    added = read_json(hub.fetch(model, "tokenizer.json")).get("added_tokens", [])
    ends = {token["id"] for token in added if token["special"]}
    for config in read_json(path), _optional_json(model, "generation_config.json"):
        if config.get("eos_token_id") is not None:
            ends.update(np.ravel(config["eos_token_id"]).tolist())
    settings = _optional_json(model, "tokenizer_config.json")
    named = {name: settings.get(name) or "" for name in ("bos_token", "eos_token")}
    return Manifest(
        model=model,
        stamp=stamp,
        architecture=architecture,
        chat_template=_chat_template(model, settings.get("chat_template")),
        template_tokens={
            name: token if isinstance(token, str) else token["content"]
            for name, token in named.items()
        },
        end_ids=frozenset(ends),
    )


def _chat_template(model: str, given: str | list[dict[str, str]] | None) -> str | None:
    if isinstance(given, list):
        return {entry["name"]: entry["template"] for entry in given}.get("default")
    if not given and (path := hub.fetch_optional(model, "chat_template.jinja")):
        return path.read_text(encoding="utf-8")
    return given


def _shards(model: str) -> list[str]:
    single, index = "model.safetensors", "model.safetensors.index.json"
    if hub.local_file(model, single):
        return [single]
    shards = sorted(set(_optional_json(model, index).get("weight_map", {}).values()))
    if any(Path(name).name != name for name in shards):
        raise InputError(f"The {index} of {model} names files outside the model. Use another.")
    return shards or [single]


def _optional_json(model: str, name: str) -> dict[str, Any]:
    path = hub.fetch_optional(model, name)
    return read_json(path) if path else {}
