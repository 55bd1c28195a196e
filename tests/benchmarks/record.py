"""How often the record of drafts matches a paraphrase, and how often an honest essay.

    python -m tests.benchmarks.record ESSAYS

ESSAYS is as for `published`, whose drafts and paraphrases this uses.
"""

import sys
from itertools import combinations

import numpy as np

from tests.benchmarks.published import KGW, marked_samples, read_essays
from wiremark.lab.evaluation.intervals import Tally
from wiremark.lab.evaluation.results import phrases_shared
from wiremark.record import alignment, sentences


def embedded(texts):
    return [sentences.embed(text, sentences.split(text)) for text in texts]


def match(text, recorded):
    """The index of the recorded text that a check would name, if any."""
    drafts = np.repeat(np.arange(len(recorded)), list(map(len, recorded)))
    run = alignment.best_run(text, np.concatenate(recorded), drafts)
    return run.draft if run.score >= alignment.MATCHING_SCORE else None


def show(label, matches):
    print(f"{label:<68} {Tally.counting(matches)}")


def main(folder):
    schemes = [marked_samples(scheme) for scheme in ("sir", KGW, "kgw")]
    samples = [sample for marked in schemes for sample in marked.samples()]
    drafts = embedded(sample.text for sample in samples)
    for attack in ("paraphrase", "edits-20"):
        show(
            f"A draft after {attack}, against all {len(drafts)} drafts",
            (
                match(text, drafts) == source
                for number, marked in enumerate(schemes)
                for source, text in enumerate(
                    embedded(each.text for each in marked.attacked(attack)), number * marked.count
                )
            ),
        )
    show(
        "A draft, against another of the same prompt by the same model",
        (
            match(drafts[a], [drafts[b]]) is not None
            for a, b in combinations(range(len(drafts)), 2)
            if samples[a].prompt == samples[b].prompt
        ),
    )
    for name in ("toefl", "eighth-grade"):
        texts = read_essays(folder, name)
        essays = embedded(texts)
        show(
            f"An essay of {name}, against all drafts",
            (match(e, drafts) is not None for e in essays),
        )
        matches = [match(e, [*essays[:n], e[:0], *essays[n + 1 :]]) for n, e in enumerate(essays)]
        show(f"An essay of {name}, against the rest of its set", (m is not None for m in matches))
        shared = [
            phrases_shared(texts[n], texts[m]) for n, m in enumerate(matches) if m is not None
        ]
        if shared:
            print(
                f"  Each shares at least {min(shared):.0%} of its phrases with the one it matches."
            )


if __name__ == "__main__":
    main(sys.argv[1])
