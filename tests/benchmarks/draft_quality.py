"""Marked against unmarked drafts of 200 prompts, under one key of the default scheme.

python -m tests.benchmarks.draft_quality 360M
"""

import itertools
import sys
from dataclasses import replace

import numpy as np
from scipy import stats

from wiremark import Detector, Drafter, Key
from wiremark.draft.drafter import Request
from wiremark.models.runtime.model import load_model

MAX_TOKENS = 160
TASKS = [
    "Write a short story about {}.",
    "Explain {} to a child.",
    "Write a paragraph on the history of {}.",
    "Give three surprising facts about {}.",
    "Write a short poem about {}.",
    "Write a brief email to a friend about {}.",
    "In two sentences, why do people care about {}?",
    "Argue that schools should teach more about {}.",
    "Write an advertisement for an exhibition on {}.",
    "Suggest a question for a debate on {}, and answer it.",
]
SUBJECTS = (
    "bees,volcanoes,chess,libraries,bicycles,tea,the moon,bridges,jazz,deserts,vaccines,maps,"
    "whales,bread,railways,clocks,forests,football,money,lighthouses"
)
PROMPTS = [task.format(subject) for task, subject in itertools.product(TASKS, SUBJECTS.split(","))]
MEASURES = "ln perplexity", "length in tokens", "share of 4-grams repeated"


def measure(model, request, draft):
    prompt, ids = model.chat_ids(request.messages), draft.token_ids
    surprise = -model.predict(np.append(prompt, ids), len(prompt)).log_probs.mean()
    grams = [tuple(ids[start : start + 4]) for start in range(max(len(ids) - 3, 1))]
    return surprise, len(ids), 1 - len(set(grams)) / len(grams)


def main(size):
    model = load_model(f"HuggingFaceTB/SmolLM2-{size}-Instruct")
    key = replace(Key.new("benchmark"), secret=bytes(range(32)))
    sides = []
    for used in key, None:
        requests = [Request(prompt, key=used, max_tokens=MAX_TOKENS) for prompt in PROMPTS]
        drafts = Drafter(model.name).draft_many(requests)
        sides.append(np.array([*map(measure, [model] * len(drafts), requests, drafts)]))
        if used:
            check = Detector([key], assistant=None).check
            found = np.array([check(draft.text).verdict == "found" for draft in drafts])
            full = found[[draft.finish_reason == "length" for draft in drafts]]
            print(f"Found by keys alone: {found.sum()} of {len(found)} drafts,", end=" ")
            print(f"and {full.sum()} of the {len(full)} that reached {MAX_TOKENS} tokens")
    print("| measure | marked | unmarked | difference, with its 95% interval |")
    for name, marked, plain in zip(MEASURES, *(side.T for side in sides), strict=True):
        low, high = stats.ttest_rel(marked, plain).confidence_interval()
        difference = f"{(low + high) / 2:+.3f} ± {(high - low) / 2:.3f}"
        print(f"| {name} | {marked.mean():.3f} | {plain.mean():.3f} | {difference} |")


if __name__ == "__main__":
    main(sys.argv[1])
