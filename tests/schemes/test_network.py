import numpy as np
import pytest

from wiremark.schemes.learned.network import Adam, Perceptron

pytestmark = pytest.mark.no_model


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    network, inputs = Perceptron.untrained((3, 5, 2), rng), rng.normal(size=(7, 3))
    slope = rng.normal(size=(7, 2))
    gradients, input_gradient = network.backward(network.forward(inputs), slope)
    before = np.sum(network(inputs) * slope)
    for array, gradient in zip(
        [*network.layers, inputs], [*gradients, input_gradient], strict=True
    ):
        nudge = rng.normal(0, 1e-7, array.shape)
        array += nudge
        change = np.sum(network(inputs) * slope) - before
        array -= nudge
        assert change == pytest.approx(np.sum(gradient * nudge), rel=1e-4)


def test_adam_learns_exclusive_or():
    inputs, wanted = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), np.array([[0], [1], [1], [0]])
    network = Perceptron.untrained((2, 16, 1), np.random.default_rng(0))
    optimiser = Adam(network.layers, rate=0.02)
    for _ in range(300):
        activations = network.forward(inputs)
        optimiser.step(network.backward(activations, activations[-1] - wanted)[0])
    assert network(inputs) == pytest.approx(wanted, abs=0.01)
