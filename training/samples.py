"""Unmarked replies by the small model, with its choices at each step. They are drafted once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from training.prompts import prompts
from wiremark import home
from wiremark.draft.drafter import Drafter, Request
from wiremark.marks.scheme import Choices, Sampler, unmarked_sampler
from wiremark.models import SMALL_MODEL
from wiremark.stats.arrays import Floats, Ints

_REPLIES, _TOKENS, _TOP = 240, 200, 32


@dataclass(frozen=True)
class Samples:
    replies: Ints  # [n]: the reply that each token belongs to
    tokens: Ints  # [n]
    top_probs: Floats  # [n, _TOP]: of the likeliest choices where the token was written


def samples() -> Samples:
    path = home.cache_folder("training") / f"samples-{_REPLIES}-{_TOKENS}-{_TOP}.npz"
    if not path.exists():
        np.savez(path, **vars(_drafted()))
    return Samples(**np.load(path))


def _drafted() -> Samples:
    steps: list[tuple[int, int, Floats]] = []

    def recording(number: int) -> Sampler:
        unmarked = unmarked_sampler(np.random.default_rng(number))

        def sample(reply: Sequence[int], choices: Choices) -> int:
            token = unmarked(reply, choices)
            top = np.sort(np.append(np.zeros(_TOP), choices.probs))[-_TOP:]
            steps.append((number, token, top.copy()))
            return token

        return sample

    Drafter(SMALL_MODEL).draft_many(
        Request(prompt, max_tokens=_TOKENS, temperature=0.8, sampler=recording(number))
        for number, prompt in enumerate(prompts()[:_REPLIES])
    )
    steps.sort(key=lambda step: step[0])
    return Samples(*map(np.array, zip(*steps, strict=True)))
