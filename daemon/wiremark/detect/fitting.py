"""Finding the vocabulary size and device of an engine's key from a text that it marked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wiremark.detect.detector import Detector
from wiremark.engines import canonical_name, configure
from wiremark.engines.base.deployment import DEVICES
from wiremark.engines.base.reading import read_fields
from wiremark.errors import InputError
from wiremark.keys.key import Key
from wiremark.keys.sizes import possible_sizes
from wiremark.models.library import full_name

_AS_GOOD = 10  # a p-value within this factor of the best fits equally well


def fitted_key(
    sample: str,
    name: str,
    engine: str,
    config: Mapping[str, Any] | str | Path,
    tokenizer: str | Path,
    vocab_size: int | None = None,
    rng_device: str | None = None,
) -> tuple[Key, float]:
    """As `Key.from_engine`, trying each likely value of what is left out. With its p-value."""
    engine = canonical_name(engine)
    fields = read_fields(engine, config)
    checked = configure(engine, fields)
    sizes: Sequence[int | None] = [vocab_size]
    if checked.sizing and vocab_size is None:
        sizes = possible_sizes(checked, full_name(tokenizer))
    candidates: dict[str, Key] = {}
    for size in sizes:
        for device in DEVICES if rng_device is None else [rng_device]:
            key = Key.from_engine(name, engine, fields, tokenizer, size, device)
            candidates.setdefault(key.fingerprint, key)
    detector = Detector([replace(key, name=label) for label, key in candidates.items()], None)
    report = detector.check(sample)
    if report.verdict != "found":
        raise InputError(
            f"The sample shows no clear mark of this key (the best of {len(candidates)} tries gave "
            f"p = {report.p_value:.1g}), so nothing was imported. Check the engine, configuration "
            "and tokenizer, and give 300 words or more, written at temperature 0.7 or above."
        )
    # On a card, nearby sizes give almost the same lists. Of those that fit, take the likeliest.
    p_values = {result.name: result.p_value for result in report.keys}
    label = next(label for label in candidates if p_values[label] <= _AS_GOOD * report.p_value)
    return candidates[label], p_values[label]
