"""Tables of facts about the bytes that each token stands for."""

from collections.abc import Callable
from functools import cache

import numpy as np

from wiremark.marks.scheme import Vocabulary
from wiremark.stats.arrays import Ints


@cache
def by_token(vocabulary: Vocabulary, measure: Callable[[bytes], int]) -> Ints:
    """`measure` of the bytes of each token id, worked out once."""
    return np.fromiter(map(measure, vocabulary.pieces), np.int64)
