"""Whether a text left its writer enough choice to carry a mark."""

import numpy as np

from wiremark.detect.assistant.estimates import Assistant
from wiremark.text.view import View

_SAMPLE_CHARACTERS = 2000
# The assistant is smaller than most writers, so it is surprised more than they had choice. One
# great surprise, such as the start, is also worth little.
_MOST_FROM_A_TOKEN = 3.0
_LEAST_NATS_A_TOKEN = 0.6


def looks_like_prose(text: str) -> bool:
    """Running prose always leaves choice, so it is spared the assistant."""
    sample = text[:_SAMPLE_CHARACTERS]
    words = sample.split()
    lines = sum(1 for line in sample.split("\n") if line)
    return sum(map(str.isalpha, words)) > 0.7 * len(words) and len(words) > 10 * lines


def too_predictable(assistant: Assistant, view: View) -> bool:
    """Judged on a sample from the middle of the text."""
    [middle] = view.as_given([len(view.text) // 2]).tolist()
    assistant.read_around(middle, middle)
    return bool(np.minimum(assistant.surprisals(), _MOST_FROM_A_TOKEN).mean() < _LEAST_NATS_A_TOKEN)
