"""Weights in 8 bits, for a model whose residual stream is rotated to reduce the error.

The runtime rounds each block of activations to 8 bits of its largest value, so a few huge channels
would round their neighbours to zero. A Hadamard rotation of the stream spreads them out. It is
folded into the matrices that read and write the stream, and so costs nothing at run time. That
allows blocks of 128, which are the fastest, with less error than blocks of 32 have without it.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wiremark.errors import InputError

Matrix = NDArray[np.float32]

_BLOCKS = (128, 64, 32, 16)
_ROWS_AT_ONCE = 4 * _BLOCKS[0]
# The orthonormal Hadamard matrix of order 2**7, the largest block size.
_ROTATION: Matrix = reduce(np.kron, [np.array([[1, 1], [1, -1]]) / 2**0.5] * 7).astype(np.float32)


def rotated_width(width: int) -> int:
    """The stream is padded with zeros to a whole number of blocks."""
    return width + -width % len(_ROTATION)


def rotate(vectors: NDArray[Any]) -> Matrix:
    """Vectors [..., width] of the residual stream, in the rotated basis."""
    *leading, width = vectors.shape
    padded = np.zeros((*leading, rotated_width(width)), np.float32)
    padded[..., :width] = vectors
    return (padded.reshape(-1, len(_ROTATION)) @ _ROTATION).reshape(padded.shape)


def quantise(
    matrix: NDArray[Any], prepare: Callable[[Matrix], Matrix]
) -> tuple[NDArray[np.uint8], Matrix]:
    """Bytes [rows, blocks, block] with zero point 128, and each block's scale [rows, blocks].

    Only a few rows at a time are widened to floats and passed through `prepare`.
    """
    codes, scales = [], []
    for first in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = prepare(matrix[first : first + _ROWS_AT_ONCE].astype(np.float32))
        blocks = rows.reshape(len(rows), -1, _block_size(rows.shape[1]))
        scales.append(np.maximum(np.abs(blocks).max(axis=2) / 127, 1e-12))
        codes.append((blocks / scales[-1][:, :, None] + 128.5).astype(np.uint8))
    return np.concatenate(codes), np.concatenate(scales)


def _block_size(width: int) -> int:
    for size in _BLOCKS:
        if width % size == 0:
            return size
    raise InputError(f"This model's widths are not multiples of {_BLOCKS[-1]}. Choose another.")
