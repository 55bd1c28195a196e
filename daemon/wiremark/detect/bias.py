"""Keeping the error rate for each key, where a seed comes from fewer than two tokens.

Every essay has "the" and "of the", and such a key gives them the same value each time, so an
unlucky key leans against a whole school. The commonest words are therefore not counted. Essays on
one subject share rarer words too, so these keys also get a smaller share of the error budget.
"""

from dataclasses import replace

import numpy as np

from wiremark.marks.scheme import Tokens, TokenValues

# Tokenizers number their control tokens and bytes, then their merges from the commonest, which is
# about " the". So many more are taken as common. Each tuple is indexed by `TokenValues.effective_width`.
_COMMON_AFTER_THE = (750, 250)
_ALLOWANCE = (3.0, 1.5)


def is_biased(marks: TokenValues) -> bool:
    return marks.effective_width < len(_ALLOWANCE)


def allowance(marks: TokenValues) -> float:
    """The factor by which this reading's p-value is raised."""
    return _ALLOWANCE[marks.effective_width] if is_biased(marks) else 1.0


def without_common_words(marks: TokenValues, tokens: Tokens) -> TokenValues:
    if not is_biased(marks):
        return marks
    the = tokens.vocabulary.encode("of the")[-1]
    common = tokens.ids < the + _COMMON_AFTER_THE[marks.effective_width]
    if marks.effective_width == 1:
        common &= np.roll(common, 1)
    return replace(marks, counted=marks.counted & ~common)
