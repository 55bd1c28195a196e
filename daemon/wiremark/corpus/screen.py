"""Setting aside, many at a time, the texts that are plainly unmarked.

One text's check is mostly the cost of calling numpy. Here texts are laid end to end and read
together. A text is set aside only if it comes nowhere near a match, so this can only lose one.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from wiremark.detect import bias, narrow
from wiremark.detect.evidence import nats_when_fully_marked, uninformed_table
from wiremark.detect.report.fields import FOUND
from wiremark.detect.sections import SECTION_BYTES
from wiremark.detect.trials import vocabulary_of
from wiremark.errors import WiremarkError
from wiremark.keys.key import Key
from wiremark.marks.scheme import Tokens, TokenValues, Vocabulary
from wiremark.marks.window import WindowScheme
from wiremark.stats.arrays import Bools, Floats, Ints
from wiremark.stats.jit import compiled
from wiremark.stats.passages import log_mean_ratio
from wiremark.text.cleaning import clean

# `weak` takes z above 3 or a search's ratio above 2,500, and ten times the rarity if well known.
_PLAIN_Z = {"own": 2.5, "imported": 2.5, "well_known": 3.0}
_PLAIN_RATIO = math.log(1000)
_PLAINLY_LONG_ENOUGH = -2 * math.log(FOUND)


def plainly_unmarked(keys: Sequence[Key], texts: Sequence[str]) -> Bools:
    """True for each text whose verdict by keys alone is `none` beyond doubt."""
    nothing = np.zeros(len(texts), np.bool_)
    try:
        if not all(isinstance(mark, WindowScheme) for key in keys for mark in key.marks):
            return nothing
    except WiremarkError:
        return nothing
    # A very long text is left to the check, which reads it in sections.
    fitting = (text if len(text.encode()) <= SECTION_BYTES else "" for text in texts)
    cleaned = [[view.text for view in clean(text).views] for text in fitting]
    owners = np.repeat(np.arange(len(texts)), [len(views) for views in cleaned])

    flat = [view for views in cleaned for view in views]

    @cache
    def encoded(vocabulary: Vocabulary) -> list[Ints]:
        return [vocabulary.encode(view) for view in flat]

    @cache
    def laid_out(vocabulary: Vocabulary) -> tuple[Tokens, Ints]:
        lengths = [len(ids) for ids in encoded(vocabulary)]
        rows = np.repeat(np.arange(len(flat)), lengths)
        tokens = Tokens("", np.concatenate(encoded(vocabulary)), vocabulary, rows=rows)
        return tokens, np.cumsum([0, *lengths])

    @cache
    def distinctive(vocabulary: Vocabulary, effective_width: int) -> Bools | None:
        """Each text's own mask, end to end, unless no text has one."""
        edges, kept = laid_out(vocabulary)[1], None
        for row, (view, ids) in enumerate(zip(flat, encoded(vocabulary), strict=True)):
            if narrow.may_be_narrow(view, ids):
                own = narrow.distinctive(Tokens(view, ids, vocabulary), effective_width)
                if own is not None:
                    kept = np.ones(edges[-1], np.bool_) if kept is None else kept
                    kept[edges[row] : edges[row + 1]] = own
        return kept

    hopeful, long_enough = np.zeros((2, len(texts)), np.bool_)
    only_well_known = all(key.origin == "well_known" for key in keys)
    for key in keys:
        for name, mark in product(key.tokenizers, key.marks):
            try:
                tokens, edges = laid_out(vocabulary_of(key, name))
                marks = mark.read(tokens)
            except WiremarkError:
                if key.origin == "well_known":
                    continue  # as a check goes on without this key
                return nothing
            if not isinstance(marks, TokenValues):
                return nothing
            tests = [marks := bias.without_common_words(marks, tokens)]
            if (kept := distinctive(tokens.vocabulary, marks.effective_width)) is not None:
                tests.append(replace(marks, counted=marks.counted & kept))
            results = [_statistics(tested, edges) for tested in tests]
            for _, z, searches in results:
                hopeful[owners[(z > _PLAIN_Z[key.origin]) | (searches > _PLAIN_RATIO)]] = True
            if only_well_known or key.origin != "well_known":
                most = results[0][0] * nats_when_fully_marked(marks.law)
                long_enough[owners[most > _PLAINLY_LONG_ENOUGH]] = True
    return long_enough & ~hopeful


def _statistics(marks: TokenValues, edges: Ints) -> tuple[Floats, Floats, Floats]:
    """For each text: the tokens counted, the sum's z, and the search's log ratio."""
    ratios = uninformed_table(marks.law).ratios[0]
    mean = marks.law.null @ ratios
    variance = marks.law.null @ (ratios - mean) ** 2
    counts, sums, searches = _by_text(ratios, marks.levels, marks.counted, edges)
    return counts, (sums - counts * mean) / np.sqrt(np.maximum(counts, 1) * variance), searches


@compiled
def _by_text(ratios: Floats, levels: Ints, counted: Bools, edges: Ints) -> Floats:
    results = np.zeros((3, len(edges) - 1))
    for text in range(len(edges) - 1):
        part = slice(edges[text], edges[text + 1])
        own = ratios[levels[part]] * counted[part]
        results[:, text] = float(counted[part].sum()), own.sum(), log_mean_ratio(own)
    return results
