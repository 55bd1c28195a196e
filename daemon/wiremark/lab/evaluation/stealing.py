"""How much an observer without the key learns about which tokens it favours.

The observer has the model, the prompts and some marked samples. For each token in each context
they note how much more often it came than the model expected, and rank fresh tokens by that.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wiremark.lab.evaluation.estimates import separation
from wiremark.lab.evaluation.study import Samples, Study
from wiremark.marks.scheme import Tokens, TokenValues
from wiremark.models.embedder import embed
from wiremark.stats.scores import UNINFORMED

Pair = tuple[int, ...]  # a context, then a token


def learning_curve(study: Study) -> list[tuple[int, float]]:
    """After each sample: the tokens seen, and how well favoured tokens are told from the rest.

    Empty for a scheme that keeps no keyed value for each token, and so has no list to learn.
    """
    favoured: list[Pair] = []
    others: list[Pair] = []
    for sample in Samples(study.bench).samples():
        tokens = Tokens(sample.text, np.array(sample.ids), study.bench.tokenizer, embed=embed)
        if not isinstance(marks := study.key.mark.read(tokens), TokenValues):
            return []
        effective_width = marks.effective_width
        likelier = marks.law.marked_under(UNINFORMED)[0] > marks.law.null
        for place in np.flatnonzero(marks.counted).tolist():
            pair = (*_context(sample.ids, place, effective_width), sample.ids[place])
            (favoured if likelier[marks.levels[place]] else others).append(pair)
    if not (favoured and others):
        return []
    excess: defaultdict[Pair, float] = defaultdict(float)
    curve, seen = [], 0
    for sample, expected in zip(study.samples(), study.expectations(), strict=True):
        for place, token in enumerate(sample.ids):
            context = _context(sample.ids, place, effective_width)
            excess[*context, token] += 1
            for rival, prob in zip(expected.top_ids[place], expected.top_probs[place], strict=True):
                excess[*context, rival] -= prob
        seen += len(sample.ids)
        curve.append((seen, separation([excess[p] for p in favoured], [excess[p] for p in others])))
    return curve


def _context(ids: Sequence[int], place: int, effective_width: int) -> Sequence[int]:
    return ids[max(place - effective_width, 0) : place]
