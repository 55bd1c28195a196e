"""What a model expected at each position of a text, summarised from its logits."""

from dataclasses import dataclass

import numpy as np

from wiremark.models.runtime.network import Logits
from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.jit import compiled


@dataclass(frozen=True)
class Predictions:
    log_probs: Floats  # [n]: of the text's own token
    entropies: Floats  # [n], in nats
    top_ids: Ints  # [n, top], likeliest first
    top_log_probs: Floats  # [n, top]


def summarise(
    logits: Logits, actual: Ints, temperature: float, top: int
) -> tuple[Floats, Floats, Ints, Floats]:
    """The fields of Predictions, for logits [n, vocabulary]."""
    top_ids = _top_ids(logits, max(top, 1))
    log_probs, entropies, top_log_probs = np.empty(len(actual)), np.empty(len(actual)), []
    # Working on one row at a time keeps its numbers in the processor's cache, which is faster.
    for place, row in enumerate(logits):
        scaled = row - row[top_ids[place, 0]]
        scaled *= np.float32(1 / temperature)
        weights = np.exp(scaled)
        total = float(weights.sum())
        log_probs[place] = scaled[actual[place]] - np.log(total)
        entropies[place] = np.log(total) - np.einsum("i,i", weights, scaled) / total
        top_log_probs.append(scaled[top_ids[place, :top]] - np.log(total))
    return log_probs, entropies, top_ids[:, :top], np.array(top_log_probs)


@compiled
def _top_ids(logits: Logits, top: int) -> Ints:
    ids = np.zeros((len(logits), top), np.int64)
    for place in range(len(logits)):
        row, best = logits[place], np.full(top, -np.inf, np.float32)
        for token in range(len(row)):
            if row[token] > best[top - 1]:
                rank = top - 1
                while rank and best[rank - 1] < row[token]:
                    best[rank], ids[place, rank] = best[rank - 1], ids[place, rank - 1]
                    rank -= 1
                best[rank], ids[place, rank] = row[token], token
    return ids
