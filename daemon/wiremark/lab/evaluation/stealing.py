"""How much an observer without the key learns about which tokens the key favours.

The observer has the model, the prompts and some marked samples. For each token in each context
they note how much more often it occurred than the model predicts. The test is whether that excess
ranks the favoured tokens of other, unmarked samples above the rest.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wiremark.lab.evaluation.intervals import auroc
from wiremark.lab.evaluation.measurements import MarkedSamples, Samples
from wiremark.marks.scheme import Tokens, TokenValues
from wiremark.models.embedder import embed
from wiremark.stats.scores import UNINFORMED

Pair = tuple[int, ...]  # a context, then a token


def learning_curve(marked: MarkedSamples) -> list[tuple[int, float]]:
    """After each sample: the tokens seen, and the AUROC of the observer's ranking.

    Empty for a scheme that keeps no keyed value for each token, and so has no list to learn.
    """
    favoured: list[Pair] = []
    others: list[Pair] = []
    for sample in Samples(marked.harness).samples():
        tokens = Tokens(sample.text, np.array(sample.ids), marked.harness.tokenizer, embed=embed)
        if not isinstance(values := marked.key.mark.read(tokens), TokenValues):
            return []
        width = values.effective_width
        is_favoured = values.law.marked_under(UNINFORMED)[0] > values.law.null
        for place in np.flatnonzero(values.counted).tolist():
            pair = (*_context(sample.ids, place, width), sample.ids[place])
            (favoured if is_favoured[values.levels[place]] else others).append(pair)
    if not (favoured and others):
        return []
    excess: defaultdict[Pair, float] = defaultdict(float)
    curve, seen = [], 0
    for sample, expected in zip(marked.samples(), marked.predictions(), strict=True):
        for place, token in enumerate(sample.ids):
            context = _context(sample.ids, place, width)
            excess[*context, token] += 1
            for other, prob in zip(expected.top_ids[place], expected.top_probs[place], strict=True):
                excess[*context, other] -= prob
        seen += len(sample.ids)
        curve.append((seen, auroc([excess[p] for p in favoured], [excess[p] for p in others])))
    return curve


def _context(ids: Sequence[int], place: int, width: int) -> Sequence[int]:
    return ids[max(place - width, 0) : place]
