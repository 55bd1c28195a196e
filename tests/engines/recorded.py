"""Texts, per-token values and scores recorded from each engine's own code."""

import json
from pathlib import Path

from wiremark import Key


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


ROWS = [row for path in sorted(Path(__file__).parent.glob("vectors/*")) for row in read_rows(path)]


def row(name):
    return next(row for row in ROWS if row["id"] == name)


def key_of(row, **changes):
    arguments = {name: row[name] for name in ("config", "tokenizer", "vocab_size", "rng_device")}
    return Key.from_engine("engine", row["producer"], **arguments | changes)
