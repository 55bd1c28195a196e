"""How often honest essays are flagged, for each key.

    python -m tests.benchmarks.false_positives ESSAYS.jsonl...

Each line of a file is a JSON object whose `text` is an essay that a person wrote.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy import stats

from tests.benchmarks.fresh_drafts import MODEL
from tests.support import seeded_key
from wiremark import Detector
from wiremark.detect.assistant import estimates

KEYS = 200
SCHEMES = {
    "gumbel": ("gumbel", {}),
    "synthid": ("synthid", {}),
    "kgw": ("kgw", {}),
    "kgw, one token": ("kgw", {"context": 1}),
    "unigram": ("unigram", {}),
}
RESULTS = Path("build/false_positives.json")


def read_essays(paths):
    return [
        json.loads(line)["text"] for path in paths for line in Path(path).open(encoding="utf-8")
    ]


def remembering(expectations):
    """Cache the assistant's predictions for each essay, which do not depend on the key."""
    known = {}

    def remembered(model, prompt, ids, lead=0):
        if (label := (ids.tobytes(), lead)) not in known:
            known[label] = expectations(model, prompt, ids, lead)
        return known[label]

    return remembered


def row(name, key_sets, texts, model):
    detectors = [Detector(keys, model) for keys in key_sets]
    p_values = np.array([[detector.result(t).p_value for t in texts] for detector in detectors])
    rates = (p_values <= 0.01).mean(axis=1)
    # What the worst of so many keys would show, half the time, if each held exactly 1%.
    noise = stats.binom.ppf(0.5 ** (1 / len(rates)), len(texts), 0.01) / len(texts)
    print(
        f"{name:<40} mean {rates.mean():.2%}  worst {rates.max():.1%} (noise {noise:.1%})  "
        f"weak {(p_values <= 1e-3).sum()}  found {(p_values <= 1e-6).sum()}  of {p_values.size}",
        flush=True,
    )
    return name, rates.tolist()


def main(paths):
    essays = read_essays(paths)
    estimates.expectations = remembering(estimates.expectations)
    repeated = [" ".join([essay.split(". ")[0] + "."] * 100) for essay in essays]
    results = []
    for name, (scheme, settings) in SCHEMES.items():
        keys = [[seeded_key(scheme, number, **settings)] for number in range(KEYS)]
        results.append(row(name, keys, essays, None))
        results.append(row(f"{name}, assisted", keys, essays, MODEL.format("135M")))
        results.append(row(f"{name}, one sentence 100 times", keys, repeated[::2], None))
    mixed = [
        [seeded_key(s, 4 * n + i, **settings) for s, settings in SCHEMES.values() for i in range(4)]
        for n in range(KEYS // 4)
    ]
    results.append(row("20 keys loaded, assisted", mixed, essays, MODEL.format("135M")))
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(dict(results)))


if __name__ == "__main__":
    main(sys.argv[1:])
