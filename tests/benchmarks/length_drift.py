"""Whether z drifts with the length of an unmarked text, under every engine's format.

    python -m tests.benchmarks.length_drift [PART OF A KEY'S NAME ...]

Each text is read in one piece, with no guard against common words. Results are kept in build/, so
that a run can be stopped and taken up again. Delete them after changing the code.
"""

import json
import math
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from tests.engines import texts
from tests.engines.poor_keys import POOR_KEYS, poor_key
from tests.engines.recorded import one_of_each_format, rekeyed
from wiremark.detect.evidence import SHORT_TEXT, weigh_by_keys_alone
from wiremark.errors import WiremarkError
from wiremark.keys import well_known
from wiremark.marks.scheme import Tokens
from wiremark.models.tokenizer import load_tokenizer

CHARACTERS = 5_000_000
SHARES = 1 / 256, 1 / 16, 1
KINDS = texts.prose, texts.code, texts.random_words, texts.cyrillic
FOLDER = Path("build/length_drift")


def readings():
    """(group, name, mark, model) for each key and tokenizer."""
    for name in POOR_KEYS:
        key = poor_key(name)
        yield "poor keys", name, key.mark, key.tokenizers[0]
    for key in well_known.keys():  # noqa: SIM118
        for model in filter(installed, key.tokenizers):
            name = " ".join([key.name, *map(str, key.settings.values()), model])
            yield "well-known keys", name, key.mark, model
    rng = np.random.default_rng(0)
    for row in one_of_each_format():
        yield "random keys", row["id"], rekeyed(row, rng).mark, row["tokenizer"]


@cache
def installed(model):
    try:
        load_tokenizer(model)
    except WiremarkError as error:
        print(f"Left out: {error}")
        return False
    return True


@cache
def ids_of(kind, model):
    path = FOLDER / f"{kind.__name__} {model.replace('/', ' ')}.npy"
    if not path.exists():
        text, tokenizer = kind(CHARACTERS), load_tokenizer(model)
        starts = range(0, CHARACTERS, 100_000)
        np.save(path, np.concatenate([tokenizer.encode(text[at : at + 100_000]) for at in starts]))
    return np.load(path)


def measured(mark, ids):
    """z, log p, and the z that ideal randomness would imply, for each share of the text."""
    for share in SHARES:
        marks = mark.read(Tokens("", ids[: int(len(ids) * share)], None))
        ours = weigh_by_keys_alone(marks, SHORT_TEXT)
        yield (
            ours.z,
            ours.log_p,
            weigh_by_keys_alone(replace(marks, law=mark.rule.law), SHORT_TEXT).z,
        )


def summarise(group, results):
    z, log_p, ideal_z = np.array(results).T
    print(f"\n{group}: {len(results)} readings")
    for number, share in enumerate(SHARES):
        print(
            f"  {CHARACTERS * share:9,.0f} characters: z has mean {z[number].mean():5.2f}, "
            f"spread {z[number].std():.2f}, range {z[number].min():5.1f} to {z[number].max():4.1f};"
            f" least p {math.exp(log_p[number].min()):.2g};"
            f" greatest z if taken as ideal {ideal_z[number].max():.1f}"
        )


def main(parts):
    FOLDER.mkdir(parents=True, exist_ok=True)
    groups = {}
    for group, name, mark, model in readings():
        if parts and not any(part in name for part in parts):
            continue
        results = []
        for kind in KINDS:
            path = FOLDER / f"{name.replace('/', ' ')} {kind.__name__}.json"
            if not path.exists():
                path.write_text(json.dumps([*measured(mark, ids_of(kind, model))]))
            results.append(json.loads(path.read_text()))
        groups.setdefault(group, []).extend(results)
        columns = ("".join(f"{z:5.1f}" for z, *_ in result) for result in results)
        print(f"{name[:56]:56}", *columns, sep=" |", flush=True)
    for group, results in groups.items():
        summarise(group, results)


if __name__ == "__main__":
    main(sys.argv[1:])
