"""Trains the network that turns sentence embeddings into bits, for `sir` and `adaptive`.

python -m training.meaning

Keys depend on the shipped network, and arithmetic differs between machines. So replacing it
makes existing `sir` and `adaptive` drafts unreadable.
"""

import numpy as np

from training.samples import samples
from wiremark.models import SMALL_MODEL
from wiremark.models.embedder import DIMENSIONS, embed
from wiremark.models.tokenizer import load_tokenizer
from wiremark.schemes.learned import shipped
from wiremark.schemes.learned.meaning import bits_of, sentence_ends, text_before
from wiremark.schemes.learned.network import Adam, Perceptron
from wiremark.stats.arrays import Bools, Floats

_SIZES = (DIMENSIONS, 192, 128)
_STEPS, _BATCH = 2500, 96
_DROPPED = 0.3
# How much more alike two texts' bits should be than their embeddings.
_SHARPNESS = 3.0


def passages() -> list[str]:
    drafted, tokenizer = samples(), load_tokenizer(SMALL_MODEL)
    replies = np.split(drafted.tokens, np.flatnonzero(np.diff(drafted.replies)) + 1)
    return [
        text_before(ids, end, tokenizer) for ids in replies for end in sentence_ends(ids, tokenizer)
    ]


def shortened(text: str, rng: np.random.Generator) -> str:
    return " ".join(word for word in text.split() if rng.random() > _DROPPED)


def slope_of_loss(inputs: Floats, outputs: Floats) -> Floats:
    """Outputs should be as alike as their inputs, only more so; balanced; and far from zero."""
    soft = np.tanh(outputs)
    count, width = soft.shape
    cosines = inputs @ inputs.T
    misfit = soft @ soft.T / width - np.tanh(_SHARPNESS * (cosines - np.median(cosines)))
    # Each text's pair with its own shortened form counts for more than its many other pairs.
    misfit *= 1 + np.roll(np.eye(count), count // 2, axis=1) * count / 16
    slope = misfit @ soft / count + 0.1 * soft.mean(axis=0) - 0.005 * soft
    return np.asarray(slope * (1 - soft**2))


def trained(whole: Floats, short: Floats, rng: np.random.Generator) -> Perceptron:
    network = Perceptron.untrained(_SIZES, rng)
    optimiser = Adam(network.layers, rate=0.01)
    for step in range(_STEPS):
        rows = rng.choice(len(whole), _BATCH, replace=False)
        # The samples have few subjects, so each pair is shifted in a random direction.
        drift = rng.normal(0, DIMENSIONS**-0.5, (_BATCH, DIMENSIONS)) * rng.random((_BATCH, 1))
        inputs = np.vstack([whole[rows] + drift, short[rows] + drift])
        inputs /= np.linalg.norm(inputs, axis=1, keepdims=True)
        activations = network.forward(inputs)
        optimiser.rate = 0.01 * (1 - step / _STEPS)
        optimiser.step(network.backward(activations, slope_of_loss(inputs, activations[-1]))[0])
    return network


def agreement(whole: Bools, short: Bools) -> str:
    unrelated = np.roll(whole, len(whole) // 2, axis=0)
    return (
        f"{np.mean(whole == short):.1%} when shortened, {np.mean(whole == unrelated):.1%} unrelated"
    )


def main() -> None:
    rng, texts = np.random.default_rng(0), passages()
    whole, short = embed(texts), embed([shortened(text, rng) for text in texts])
    split = len(texts) * 9 // 10
    network = trained(whole[:split], short[:split], rng)
    shipped.save("meaning", [layer.astype(np.float16) for layer in network.layers])
    planes, middle = rng.normal(size=(DIMENSIONS, _SIZES[-1])), whole.mean(axis=0)
    held_out = whole[split:], short[split:]
    print(f"Bits that agree, on {len(texts) - split} passages held out of {len(texts)}")
    print("trained:", agreement(*(bits_of(network(each)) for each in held_out)))
    print("random planes:", agreement(*(bits_of((each - middle) @ planes) for each in held_out)))


if __name__ == "__main__":
    main()
