"""How many tokens a check needs to reach p = 1e-6, beside the published test for each mark.

    python -m tests.benchmarks.sensitivity

Each figure is a geometric mean of the shortest prefix that is found. A draft that never gets there
counts as its whole length, which understates the gain over a test that fails more often.
"""

import json
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from scipy import stats

from tests.benchmarks.fresh_drafts import MODEL, fresh_drafts
from wiremark import Detector
from wiremark.detect.assistant import estimates
from wiremark.marks.scheme import Tokens
from wiremark.marks.window import contexts_of
from wiremark.models.runtime.predictions import Predictions
from wiremark.models.tokenizer import load_tokenizer

RESULTS = Path("build/sensitivity.json")
TOKENIZER = load_tokenizer(MODEL.format("135M"))
# A name, the drafts, the token that the text starts from, and whether to try the 360M assistant.
CASES = [
    ("vLLM Gumbel", ("vllm", 48, 240), 0, True),
    ("vLLM Gumbel, excerpt", ("vllm", 48, 240), 80, True),
    ("default scheme", ("gumbel", 40, 300), 0, False),
    ("SynthID", ("synthid", 16, 300), 0, False),
    ("KGW", ("kgw", 16, 300), 0, False),
    ("vLLM Gumbel, 360M at 0.5", ("vllm", 16, 200, "360M", 0.5), 0, False),
    ("vLLM Gumbel, 135M at 1.0", ("vllm", 24, 80, "135M", 1.0), 0, False),
    ("vLLM Gumbel, 1.7B at 0.9", ("vllm", 16, 96, "1.7B", 0.9), 0, False),
]


def published_p(key, text):
    """vLLM's own detector, or else the usual sum, with repeats dropped and an exact tail."""
    tokens = Tokens(text, TOKENIZER.encode(text), TOKENIZER)
    if key.engine:
        return key.mark.native_score(tokens)["p_value"]
    source, counted = key.mark.prf, key.mark.read(tokens).counted[key.mark.prf.width :]
    scored = tokens.ids[source.width :]
    values = source.values(source.seeds(contexts_of(tokens.ids, source.width), scored), scored)
    values, count = values[counted], counted.sum()
    if key.scheme == "kgw":
        return stats.binom.sf(values.sum() - 1, count, key.settings["gamma"])
    if key.scheme == "synthid":
        depth = key.mark.rule.depth
        ones = np.bitwise_count(values & np.uint64(2**depth - 1)).sum(dtype=int)
        return stats.binom.sf(ones - 1, depth * count, 0.5)
    # Two keys, as vLLM and TextSeal test them.
    shares = np.array([1 - key.settings["held_back"], key.settings["held_back"]])
    spread = shares @ shares
    return stats.gamma.sf((-np.log1p(-values) @ shares).sum() / spread, count / spread)


class ReadAhead:
    """Caches the assistant's predictions. It is causal, so one pass serves every prefix."""

    def __init__(self):
        self.real, self.whole, self.known = estimates.expectations, None, (None, ())

    def __call__(self, model, prompt, ids, lead=0):
        if lead or not np.array_equal(self.whole[: len(ids)], ids):
            return self.real(model, prompt, ids, lead)
        if len(self.known[1]) < len(ids):
            ahead = self.whole[: 2 * len(ids) + 16]
            self.known = self.real(model, prompt, ahead), ahead
        return Predictions(*(part[: len(ids)] for part in vars(self.known[0]).values()))


def tokens_needed(p_value_of, ids):
    estimates.expectations.whole, estimates.expectations.known = ids, (None, ())
    for count in range(6, len(ids)):
        text = TOKENIZER.decode(ids[:count].tolist())
        if not text[-1].isspace() and p_value_of(text) <= 1e-6:
            return count
    return len(ids)


def tests_of(key, prompt, with_360m):
    def ours(size, prompt=None):
        detector = Detector([key], size and MODEL.format(size))
        return lambda text: detector.check(text, prompt).p_value

    tests = {"published": lambda text: published_p(key, text), "keys alone": ours(None)}
    tests |= {"135M": ours("135M"), "135M, prompt": ours("135M", prompt)}
    return tests | (
        {"360M": ours("360M"), "360M, prompt": ours("360M", prompt)} if with_360m else {}
    )


def main():
    estimates.expectations = ReadAhead()
    results = {}
    for name, drafts, start, with_360m in CASES:
        needed = results[name] = {}
        for key, prompt, text in fresh_drafts(*drafts):
            ids = TOKENIZER.encode(text)[start:]
            for test, p_value_of in (
                tests_of(key, prompt, with_360m).items() if len(ids) > 50 else ()
            ):
                needed.setdefault(test, []).append(tokens_needed(p_value_of, ids))
        base = geometric_mean(needed["published"])
        gains = (f"{test} {base / geometric_mean(counts):.2f}x" for test, counts in needed.items())
        print(
            f"{name}, {len(needed['135M'])} drafts, {base:.0f} tokens:",
            *gains,
            sep=" | ",
            flush=True,
        )
        RESULTS.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
