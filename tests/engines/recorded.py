"""Texts, per-token values and scores recorded from each engine's own code."""

import json
import re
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


def rekeyed(row, rng, **changes):
    """The row's format under a random secret."""
    config = dict(row["config"])
    for name in config:
        number = int(rng.integers(1, 2**40))
        if name == "keys":
            config[name] = rng.choice(2**16, len(config[name]), replace=False).tolist()
        elif name in ("key", "key_b") and row["producer"] == "sglang":
            config[name] = f"{number:x}"
        elif "key" in name:
            config[name] = number
    if row["scheme"] == "simple_1":
        config["hash_key"] = number
    elif row["scheme"] == "extended":
        prf = key_of(row).engine_config.prf
        width = prf.width + prf.self_hashed
        config["seeding_scheme"] = f"ff-{prf.name}-{width}-{prf.self_hashed}-{number}"
    return key_of(row, config=config, **changes)


# One row for each configuration that has a secret to vary.
KEYED = [row for row in ROWS if row["watermarked"] and row["scheme"] != "watermark"]


def one_of_each_format():
    """Of the rows that differ only in their numbers or in their engine, one."""

    def shape(mark):
        return (
            re.sub(rb"-?[0-9.]+(, )?", b"", mark.identity),
            type(mark.rule),
            mark.deduplicate_contexts,
        )

    return list({shape(key_of(row).mark): row for row in KEYED}.values())
