"""The arrays that `training/` produces. Keys depend on `meaning`, so it must never change."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wiremark.schemes.learned.network import Perceptron

_FOLDER = Path(__file__).with_name("data")


@cache
def arrays(name: str) -> list[NDArray[Any]]:
    with np.load(_FOLDER / f"{name}.npz") as stored:
        return list(stored.values())


@cache
def network(name: str) -> Perceptron:
    return Perceptron([layer.astype(np.float64) for layer in arrays(name)])


def save(name: str, contents: Sequence[NDArray[Any]]) -> None:
    np.savez_compressed(_FOLDER / f"{name}.npz", *contents)
