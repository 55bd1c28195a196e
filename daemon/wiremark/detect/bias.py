"""Keeping the error rate for each key, where a seed comes from fewer than two tokens.

Every essay has "the" and "of the", and such a key gives them the same value each time, so an
unlucky key raises the scores of a whole school. The commonest words are therefore not counted.
Essays on one subject share rarer words too, so these keys' p-values are also raised by a factor.
"""

from dataclasses import replace

import numpy as np

from wiremark.marks.scheme import Tokens, TokenValues

# Both tuples are indexed by the effective context width. Tokenizers number their merges from the
# commonest, which is about " the", so the ids up to this many past that one are taken as common.
_COMMON_AFTER_THE = (750, 250)
_P_VALUE_FACTOR = (3.0, 1.5)


def is_biased(values: TokenValues) -> bool:
    return values.effective_width < len(_P_VALUE_FACTOR)


def alpha_weight(values: TokenValues) -> float:
    """The part of its error budget that a key with this context may use."""
    return 1 / _P_VALUE_FACTOR[values.effective_width] if is_biased(values) else 1.0


def without_common_words(values: TokenValues, tokens: Tokens) -> TokenValues:
    if not is_biased(values):
        return values
    the = tokens.vocabulary.encode("of the")[-1]
    common = tokens.ids < the + _COMMON_AFTER_THE[values.effective_width]
    if values.effective_width == 1:
        common &= np.roll(common, 1)  # a pair is common only if both of its tokens are
    return replace(values, counted=values.counted & ~common)
