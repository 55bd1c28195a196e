"""Drafting and reading on each processor, with random weights in the shapes of real models.

python -m tests.benchmarks.gpu
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.rates import drafting_rate, seconds
from tests.models.tiny import SHAPES, divergence, write_model
from wiremark import Key, UnavailableError
from wiremark.models.runtime import placement
from wiremark.models.runtime.model import load_model, release_models
from wiremark.models.runtime.providers import CPU, CUDA, WEBGPU

IDS = np.random.default_rng(0).integers(0, 90, 700)


def is_here(provider):
    try:
        provider.require()
    except UnavailableError as reason:
        print(f"Skipping {provider.name}, as {reason}.")
        return False
    return True


def compare(shape, folder, gpus):
    key, reference = Key.new("benchmark", tokenizer=folder), None
    for provider in CPU, *gpus:
        os.environ[placement.SETTING] = provider.name
        release_models()
        model = load_model(folder)
        if model.network.provider is not provider:
            continue
        logits = model.logits(IDS)
        reference = logits if reference is None else reference
        reading = len(IDS) / min(seconds(model.predict, IDS) for _ in range(2))
        one, four = (max(drafting_rate(folder, key, 200, n) for _ in range(2)) for n in (1, 4))
        cells = f"{one:.0f} | {four:.0f} | {reading:.0f} | {divergence(reference, logits):.4f}"
        print(f"| {shape} | {provider.name} | {cells} |", flush=True)


if __name__ == "__main__" and (gpus := [*filter(is_here, (CUDA, WEBGPU))]):
    print("| shape | processor | one draft, tokens/s | four | reading | KL from the CPU |")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WIREMARK_CACHE"] = scratch
        for shape, sizes in SHAPES.items():
            compare(shape, write_model(Path(scratch, shape), **sizes), gpus)
