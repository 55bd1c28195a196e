"""Engines' keys on text made on a graphics card, and on essays by people.

python -m tests.benchmarks.engine_accuracy GPU_SAMPLES.jsonl ESSAYS.jsonl...
"""

import sys
from collections import Counter

import numpy as np

from tests.engines.recorded import KEYED, ROWS, key_of, read_rows, rekeyed
from tests.support import MODEL, human_prose
from wiremark import Detector, Key
from wiremark.keys import well_known
from wiremark.marks.scheme import Tokens
from wiremark.models.tokenizer import load_tokenizer

# It has the vocabulary of OPT, which wrote the samples and has no tokenizer.json.
OPT_VOCABULARY = "FacebookAI/roberta-base"
KEYS_A_FORMAT = 40


def recorded_texts():
    for assistant in (None, MODEL):
        verdicts = Counter(
            ("marked" if row["watermarked"] else "unmarked", report.verdict)
            for row in ROWS
            for report in [Detector([key_of(row)], assistant).check(row["text"])]
        )
        print(f"The recorded texts, with assistant {assistant}: {dict(verdicts)}")


def gpu_samples(path):
    print("Made on a graphics card: verdict, p-value, our native score, the recorded one")
    tokenizer = load_tokenizer(OPT_VOCABULARY)
    for row in read_rows(path):
        key = key_of(row, tokenizer=OPT_VOCABULARY)
        report = Detector([key], assistant=None).check(row["text"])
        ours = key.mark.native_score(Tokens(row["text"], np.array(row["token_ids"]), tokenizer))
        theirs = (row["detector_output"] or {}).get("score") or row["reproduced"]["mean_score"]
        print(f"  {row['id']:28} {report.verdict:6} {report.p_value:7.0e} {ours['score']} {theirs}")


def default_keys(essays, book):
    well_known.fetch_tokenizers()
    detector = Detector([Key.new("mine"), *well_known.keys()], assistant=MODEL)
    reports = [detector.check(essay) for essay in essays]
    print(f"A fresh install's {len(reports[0].keys)} keys on {len(essays)} essays")
    print(f"  {dict(Counter(report.verdict for report in reports))}")
    print(f"  least p-value {min(report.p_value for report in reports):.2g}")
    whole = detector.check(book)
    print(f"  as one text of {len(book.split()):,} words: {whole.verdict}, p = {whole.p_value:.2g}")


def random_keys(essays, book):
    """Each key is tried on a few essays and on the book, so that no one key or text decides."""
    print("Random keys: share of essays at p <= 0.01, and the least p-value on the long text")
    rng, flagged, least = np.random.default_rng(0), [], []
    for row in KEYED:
        detectors = [Detector([rekeyed(row, rng)], assistant=None) for _ in range(KEYS_A_FORMAT)]
        short = [
            detector.check(essays[number]).p_value
            for detector in detectors
            for number in rng.choice(len(essays), 10, replace=False)
        ]
        long = [detector.check(book).p_value for detector in detectors[:5]]
        flagged += [p <= 0.01 for p in short]
        least += long
        print(f"  {row['id']:42} {np.mean(np.array(short) <= 0.01):6.2%} {min(long):8.2g}")
    print(f"  all: {np.mean(flagged):.2%} of {len(flagged):,}; {min(least):.2g} of {len(least)}")


if __name__ == "__main__":
    essays = [row["text"] for path in sys.argv[2:] for row in read_rows(path)]
    book = "\n\n".join([*essays, human_prose(20_000)])
    recorded_texts()
    gpu_samples(sys.argv[1])
    default_keys(essays, book)
    random_keys(essays, book)
