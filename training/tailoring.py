"""Trains the network that sets a green list's size and bias, for `token-specific`.

python -m training.tailoring
"""

import numpy as np

from training.samples import samples
from wiremark.models import SMALL_MODEL
from wiremark.models.embedder import embed
from wiremark.models.tokenizer import load_tokenizer
from wiremark.schemes.learned import shipped
from wiremark.schemes.learned.network import Adam, Perceptron
from wiremark.schemes.learned.token_specific import FEATURES, features, gammas_and_biases
from wiremark.stats.arrays import Floats, Ints

_STEPS, _BATCH = 600, 512
# The loss's weight on divergence from the model, in nats of evidence for each nat of it.
_PRICE = 0.47
_CARRIER = "They talked about it for a while, and then"
# The width of the green list's soft edge, and the step of the finite differences.
_SOFTNESS, _NUDGE = 0.005, 0.2


def weights_in_meaning(tokens: Ints) -> Floats:
    """How far each token moves a sentence's embedding, with mean 1."""
    distinct, rows = np.unique(tokens, return_inverse=True)
    tokenizer = load_tokenizer(SMALL_MODEL)
    sentences = embed([_CARRIER + tokenizer.decode([token]) for token in distinct.tolist()])
    distances = (1 - sentences @ embed([_CARRIER])[0])[rows]
    return np.asarray(distances / distances.mean())


def effects(settings: Floats, probs: Floats, uniforms: Floats) -> tuple[Floats, Floats]:
    """Each token's evidence and its divergence from the model, for gammas and biases [n, 2]."""
    gamma, bias = settings.T
    # Softened, so that the green mass is differentiable in gamma.
    green = 1 / (1 + np.exp((uniforms - gamma[:, None]) / _SOFTNESS))
    mass = (green * probs).sum(axis=1) + gamma * (1 - probs.sum(axis=1))
    total = 1 - mass + mass * np.exp(bias)
    chosen = mass * np.exp(bias) / total
    # The detector expects half of the lift that the bias would give a model with a free choice.
    expected = (gamma + gamma / (gamma + (1 - gamma) * np.exp(-bias))) / 2
    if_green, if_red = np.log(expected / gamma), np.log((1 - expected) / (1 - gamma))
    evidence = if_red + (gamma + chosen - mass) * (if_green - if_red)
    return evidence, bias * chosen - np.log(total)


def slope_of_loss(outputs: Floats, probs: Floats, uniforms: Floats, weights: Floats) -> Floats:
    def loss(nudge: Floats) -> Floats:
        evidence, divergence = effects(gammas_and_biases(outputs + nudge), probs, uniforms)
        return _PRICE * weights * divergence - evidence

    return np.stack([loss(nudge) - loss(-nudge) for nudge in _NUDGE * np.eye(2)]).T


def main() -> None:
    rng, drafted, pieces = np.random.default_rng(0), samples(), load_tokenizer(SMALL_MODEL).pieces
    places = np.flatnonzero(np.diff(drafted.replies) == 0)
    inputs = np.array([features(pieces[token]) for token in drafted.tokens[places]])
    probs, split = drafted.top_probs[places + 1], len(places) * 8 // 10
    weights = weights_in_meaning(drafted.tokens[places + 1])
    network = Perceptron.untrained((FEATURES, 16, 2), rng)
    optimiser = Adam(network.layers, rate=0.003)
    for _ in range(_STEPS):
        rows = rng.integers(split, size=_BATCH)
        activations = network.forward(inputs[rows])
        uniforms = rng.random(probs[rows].shape)
        slope = slope_of_loss(activations[-1], probs[rows], uniforms, weights[rows])
        optimiser.step(network.backward(activations, slope)[0])
    shipped.save("tailoring", [layer.astype(np.float16) for layer in network.layers])

    tailored, uniforms = gammas_and_biases(network(inputs[split:])), rng.random(probs[split:].shape)
    fixed = np.broadcast_to(tailored.mean(axis=0), tailored.shape)
    print(f"Gamma and bias: mean {fixed[0].round(2)}, spread {tailored.std(axis=0).round(2)}")
    for name, settings in (("tailored", tailored), ("fixed at the mean", fixed)):
        evidence, divergence = effects(settings, probs[split:], uniforms)
        harm = np.mean(weights[split:] * divergence)
        print(
            f"{name}: {evidence.mean():.3f} nats of evidence for {harm:.3f} of weighted divergence"
        )


if __name__ == "__main__":
    main()
