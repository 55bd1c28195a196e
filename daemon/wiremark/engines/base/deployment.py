"""The part of a key that no configuration shows: the engine's device and vocabulary size."""

import re
from dataclasses import dataclass
from numbers import Integral

from wiremark.engines.torch_rng.philox import Cuda
from wiremark.engines.torch_rng.twister import Cpu
from wiremark.errors import InputError

Generator = Cpu | Cuda

# Multiprocessors times the threads that each holds. The first is what plain "cuda" means.
CARDS = {
    "h100": 132 * 2048,
    "h200": 132 * 2048,
    "h100-pcie": 114 * 2048,
    "b200": 148 * 2048,
    "a100": 108 * 2048,
    "v100": 80 * 2048,
    "l40s": 142 * 1536,
    "a40": 84 * 1536,
    "a6000": 84 * 1536,
    "a10g": 80 * 1536,
    "a10": 72 * 1536,
    "l4": 58 * 1536,
    "t4": 40 * 1024,
    "rtx5090": 170 * 1536,
    "rtx4090": 128 * 1536,
    "rtx3090": 82 * 1536,
}
DEVICES = ("cpu", "cuda", *(f"cuda:{card}" for card in CARDS))
VOCAB_SIZES = range(256, 1_000_001)


@dataclass(frozen=True)
class Deployment:
    vocab_size: int | None = None
    rng_device: str = "cpu"

    def __post_init__(self) -> None:
        size = self.vocab_size
        if size is not None and not (isinstance(size, Integral) and int(size) in VOCAB_SIZES):
            raise InputError(
                f"The vocabulary size must be a whole number from {VOCAB_SIZES[0]} to "
                f"{VOCAB_SIZES[-1]:,}. It is vocab_size in the model's config.json."
            )
        _capacity(self.rng_device)

    @property
    def size(self) -> int:
        if self.vocab_size is None:
            raise InputError("This format needs the model's vocabulary size. Give vocab_size.")
        return int(self.vocab_size)

    def generator(self, size: int | None = None) -> Generator:
        """torch's generator on this device, for tensors of `size` or of the whole vocabulary."""
        size, capacity = size or self.size, _capacity(self.rng_device)
        return Cpu(size) if capacity is None else Cuda.on_card(size, capacity)


def _capacity(device: str) -> int | None:
    """How many threads the card runs at once. None for a CPU."""
    name = str(device).lower()
    if name == "cpu":
        return None
    # torch numbers the cards of one machine, which says nothing about their kind.
    if re.fullmatch("cuda(:[0-9]{1,2})?", name):
        return CARDS["h100"]
    if name in DEVICES:
        return CARDS[name.removeprefix("cuda:")]
    if shape := re.fullmatch("cuda:([1-9][0-9]{0,3})x(1024|1536|2048)", name):
        return int(shape[1]) * int(shape[2])
    raise InputError(
        f"There is no device {device!r}. Choose from: {', '.join(DEVICES)}. For another card, "
        "give its multiprocessors and the threads of each, as in cuda:132x2048."
    )
