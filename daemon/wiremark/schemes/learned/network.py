"""Multilayer perceptrons, with backpropagation and Adam to train them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wiremark.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Linear layers with ReLU between them. A layer is [inputs + 1, outputs], its bias last."""

    layers: Sequence[Floats]

    @classmethod
    def untrained(cls, sizes: Sequence[int], rng: np.random.Generator) -> "Perceptron":
        return cls([rng.normal(0, (2 / n) ** 0.5, (n + 1, m)) for n, m in pairwise(sizes)])

    def __call__(self, inputs: Floats) -> Floats:
        return self.forward(inputs)[-1]

    def forward(self, inputs: Floats) -> list[Floats]:
        """The input [n, size] of each layer and, last, the output."""
        activations = [inputs]
        for depth, layer in enumerate(self.layers, 1):
            sums = activations[-1] @ layer[:-1] + layer[-1]
            activations.append(sums if depth == len(self.layers) else np.maximum(sums, 0))
        return activations

    def backward(self, activations: list[Floats], slope: Floats) -> tuple[list[Floats], Floats]:
        """A loss's gradient in each layer and in the inputs, given its `slope` in the output."""
        gradients: list[Floats] = []
        for depth in reversed(range(len(self.layers))):
            gradients.insert(0, np.vstack([activations[depth].T @ slope, slope.sum(axis=0)]))
            slope = slope @ self.layers[depth][:-1].T
            if depth:
                slope = slope * (activations[depth] > 0)
        return gradients, slope


class Adam:
    """The Adam optimiser, with the usual betas of 0.9 and 0.999. It updates `weights` in place."""

    def __init__(self, weights: Sequence[Floats], rate: float) -> None:
        self.rate = rate
        self._states = [(each, np.zeros_like(each), np.zeros_like(each)) for each in weights]
        self._steps = 0

    def step(self, gradients: Sequence[Floats]) -> None:
        self._steps += 1
        rate = self.rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for (weights, mean, square), gradient in zip(self._states, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-8)
