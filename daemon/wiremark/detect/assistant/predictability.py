"""Whether a text left its writer enough choice to carry a mark."""

import numpy as np

from wiremark.detect.assistant.estimates import Assistant
from wiremark.text.view import View

_SAMPLE_CHARACTERS = 2000
# In prose, most words are letters alone and lines are long.
_LEAST_PLAIN_WORDS, _LEAST_WORDS_A_LINE = 0.7, 10
# The assistant is smaller than most writers, so its surprisal overstates how much choice they had.
# One very surprising token, such as the first, says little, so each token's surprisal is capped.
_MOST_FROM_A_TOKEN = 3.0
_LEAST_NATS_A_TOKEN = 0.6


def looks_like_prose(text: str) -> bool:
    """Running prose always leaves choice, so it is spared the assistant."""
    sample = text[:_SAMPLE_CHARACTERS]
    words = sample.split()
    lines = sum(1 for line in sample.split("\n") if line)
    plain = sum(map(str.isalpha, words))
    return plain > _LEAST_PLAIN_WORDS * len(words) and len(words) > _LEAST_WORDS_A_LINE * lines


def too_predictable(assistant: Assistant, view: View) -> bool:
    """Judged on a sample from the middle of the text."""
    [middle] = view.as_given([len(view.text) // 2]).tolist()
    assistant.read_around(middle, middle)
    return bool(np.minimum(assistant.surprisals(), _MOST_FROM_A_TOKEN).mean() < _LEAST_NATS_A_TOKEN)
