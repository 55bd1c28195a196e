"""Each key's bias on honest text in other scripts, and whether drafts in them are still found.

python -m tests.benchmarks.scripts

The guard's constants were chosen on Ukrainian, Bulgarian, Chinese, Georgian, Thai and Hindi.
"""

import numpy as np

from tests.other_scripts import PROMPTS, draft_in, key_bias
from tests.support import MODEL, seeded_key, translated_texts
from wiremark import Detector

KEYS = [seeded_key("gumbel", number) for number in range(150)]
DRAFTS, TOKENS = 6, 400


def honest(language, characters):
    texts = translated_texts(language, characters)[:120]
    spread, p_values = key_bias(KEYS, texts)
    rates = np.mean(p_values <= 0.01, axis=1)
    return f"{len(texts)} texts: {spread:.2f}; {rates.mean():.2%}, {rates.max():.1%}"


def marked(language):
    drafts = [(key, draft_in(language, key, TOKENS, n)) for n, key in enumerate(KEYS[:DRAFTS])]
    found = [
        sum(Detector([key], assistant).check(text).verdict == "found" for key, text in drafts)
        for assistant in (None, MODEL)
    ]
    return f"{found[0]} and {found[1]} of {DRAFTS}"


if __name__ == "__main__":
    print("Spread of mean z; share with p <= 0.01, mean and worst key.")
    print("| Language | 600 characters | 2,500 characters | Drafts found, alone and assisted |")
    for language in PROMPTS:
        cells = language, honest(language, 600), honest(language, 2500), marked(language)
        print("|", " | ".join(cells), "|", flush=True)
