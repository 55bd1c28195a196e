"""Facts about the spelling of tokens."""

from collections.abc import Callable

import numpy as np

from wiremark.marks.scheme import Vocabulary
from wiremark.stats.arrays import Ints

_known: dict[object, Ints] = {}


def by_token(vocabulary: Vocabulary, measure: Callable[[bytes], int]) -> Ints:
    """`measure` of the bytes of each token id, worked out once."""
    if (vocabulary, measure) not in _known:
        _known[vocabulary, measure] = np.fromiter(map(measure, vocabulary.pieces), np.int64)
    return _known[vocabulary, measure]
