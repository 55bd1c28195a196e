"""Small models that learn from another's outputs, to stand for suspects."""

from collections import Counter, defaultdict

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax


def word_features(sentences):
    """A row for each sentence: its words, and its last word once more as such."""
    columns = defaultdict(lambda: len(columns))
    rows = []
    for sentence in sentences:
        words = sentence.casefold().split()
        rows.append({columns[feature] for feature in (*words, ("last", words[-1]), "bias")})
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(starts[-1]), [c for row in rows for c in row], starts))


def fit_classifier(features, targets, decay=0.1):
    """Softmax regression on target probabilities. Returns a function from features to them."""
    shape = (features.shape[1], targets.shape[1])

    def loss(flat):
        weights = flat.reshape(shape)
        logs = log_softmax(features @ weights, axis=1)
        slope = features.T @ (np.exp(logs) - targets) + decay * weights
        return decay / 2 * flat @ flat - (targets * logs).sum(), slope.ravel()

    start = np.zeros(shape).ravel()
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    return lambda rows: softmax(rows @ fitted.reshape(shape), axis=1)


class NgramModel:
    """Counts of the tokens after each context, backing off to shorter contexts."""

    def __init__(self, texts, width):
        self.width = width
        self.counts = defaultdict(Counter)
        for ids in texts:
            for place, token in enumerate(ids):
                for length in range(min(width, place) + 1):
                    self.counts[tuple(ids[place - length : place])][token] += 1

    def followers(self, reply):
        context = tuple(reply[max(len(reply) - self.width, 0) :])
        while context not in self.counts:
            context = context[1:]
        return self.counts[context]

    def predict(self, ids):
        ids = ids.tolist()
        return [self.followers(ids[: end + 1]).most_common(1)[0][0] for end in range(len(ids))]

    def write(self, length, rng):
        reply = []
        for _ in range(length):
            tokens, counts = zip(*self.followers(reply).items(), strict=True)
            reply.append(int(rng.choice(tokens, p=np.divide(counts, sum(counts)))))
        return reply
