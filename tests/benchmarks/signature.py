"""A signature's length, and what it costs in perplexity and in time.

python -m tests.benchmarks.signature FOLDER [bileve]    (drafts are kept in FOLDER)
python -m tests.benchmarks.signature --drafting|--checking
"""

import sys
import time
from functools import partial

import numpy as np

from tests.benchmarks.long_drafts import MODEL_360M, on_file, prompt
from tests.schemes.made_up import check, fixed_key
from tests.support import human_prose
from wiremark import Drafter
from wiremark.draft.drafter import Request
from wiremark.models.runtime.model import load_model
from wiremark.schemes.signature.signed_text import OPENING, plain

DRAFTS, MAX_TOKENS = 6, 600


def drafts(scheme, numbers):
    requests = (
        Request(prompt(n), key=scheme and fixed_key(scheme, n), max_tokens=MAX_TOKENS, seed=n)
        for n in numbers
    )
    return Drafter(MODEL_360M, use_record=False).draft_many(requests)


def measured(written, number):
    """Measured on the tokens that one signature takes, or would take."""
    model, ids = load_model(MODEL_360M), written.token_ids
    needed = OPENING + fixed_key("signature").mark.layout.block
    lengths = (len(plain(model.tokenizer.decode(ids[:end]))) for end in range(len(ids) + 1))
    tokens = next((end for end, length in enumerate(lengths) if length >= needed), len(ids))
    asked = model.chat_ids([{"role": "user", "content": prompt(number)}])
    log_probs = model.predict(np.append(asked, ids[:tokens]), len(asked)).log_probs
    return {"text": written.text, "tokens": tokens, "surprisal": -float(log_probs.mean())}


def perplexity(rows):
    """Over all tokens, so that one short draft cannot sway it."""
    lengths = [row["tokens"] for row in rows]
    return np.exp(np.average([row["surprisal"] for row in rows], weights=lengths))


def quality(folder, scheme="signature"):
    numbers = range(DRAFTS)
    rows = [
        on_file(folder, f"{scheme}-{n}", lambda n=n: measured(*drafts(scheme, [n]), n))
        for n in numbers
    ]
    verdicts = [check(fixed_key(scheme, n).public(), rows[n]["text"]).verdict for n in numbers]
    tokens = [row["tokens"] for row in rows]
    print(f"{verdicts.count('found')} of {DRAFTS} verify; {np.mean(tokens):.0f} tokens {tokens}")
    unmarked = on_file(folder, "unmarked", lambda: [*map(measured, drafts(None, numbers), numbers)])
    print(f"perplexity {perplexity(rows):.2f}; unmarked {perplexity(unmarked):.2f}")


def seconds(action):
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def drafting_speed():
    Drafter(MODEL_360M, use_record=False).draft(prompt(0), max_tokens=4)
    for scheme in (None, "signature"):
        taken, (written,) = seconds(lambda scheme=scheme: drafts(scheme, [0]))
        print(f"key {scheme}: {len(written.token_ids) / taken:.0f} tokens a second, {taken:.1f} s")


def checking_speed():
    for scheme in ("signature", "three-bricks", "mpac"):
        key = fixed_key(scheme)
        for words in (500, 2_000, 20_000):
            text = human_prose(words)
            taken = min(seconds(partial(check, key, text))[0] for _ in range(3))
            print(f"{scheme}, {words:,} words: {1000 * taken:.1f} ms")


if __name__ == "__main__":
    timings = {"--drafting": drafting_speed, "--checking": checking_speed}
    timings.get(sys.argv[1], partial(quality, *sys.argv[1:]))()
