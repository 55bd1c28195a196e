"""How likely each token is to lie in a marked passage, by a hidden Markov model of who wrote it.

A token is the writer's own or marked, and the author seldom changes except where a sentence or a
paragraph ends. Two more states stand for an interleaved stretch, in which the author changes every
sentence or every few words. Without them such a stretch would pass for one weakly marked passage.
Its pieces are too short to be told apart, so they never count as a marked passage.

No p-value depends on this model. `tests.benchmarks.highlights` measures what it gets wrong.
"""

import numpy as np

from wiremark.marks.scheme import Tokens
from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.jit import compiled
from wiremark.text.sentences import paragraph_ends, sentence_ends

_OWN, _MARKED, _OWN_INTERLEAVED, _MARKED_INTERLEAVED = range(4)
_AFTER_TOKEN, _AFTER_SENTENCE, _AFTER_PARAGRAPH = range(3)
# The chance that the author changes at each kind of place: usually, and in an interleaved stretch.
_SWITCHES, _INTERLEAVED_SWITCHES = (0.0004, 0.015, 0.08), (0.015, 0.4, 0.4)
# The odds that a change of author begins an interleaved stretch.
_INTERLEAVED_ODDS = 0.005
# The odds that a text begins marked, and that it ends so. They are low because writers often add
# an opening or a closing sentence, which is too short to give much evidence of its own.
_EDGE_ODDS = 0.08
# Real drafts have predictable stretches, so this share of a passage is expected to bear no mark.
_UNMARKED_SHARE = 0.2


def marked_chances(ratios: Floats, tokens: Tokens) -> Floats:
    """[n] posterior probabilities, from each token's log likelihood ratio."""
    likelihoods = np.ones((len(ratios), 4))
    marked = _UNMARKED_SHARE + (1 - _UNMARKED_SHARE) * np.exp(ratios)
    likelihoods[:, _MARKED] = likelihoods[:, _MARKED_INTERLEAVED] = marked
    transitions = np.array(list(map(_transitions, _SWITCHES, _INTERLEAVED_SWITCHES)))
    edge = np.outer([1, _INTERLEAVED_ODDS], [1, _EDGE_ODDS]).ravel()
    return _forward_backward(likelihoods, transitions, _places(tokens), edge)[:, _MARKED]


def _transitions(switch: float, interleaved_switch: float) -> Floats:
    """[from, to]: the chance of each state after each other."""
    chances = np.zeros((4, 4))
    chances[[_OWN, _OWN_INTERLEAVED], _MARKED] = switch
    chances[[_MARKED, _MARKED_INTERLEAVED], _OWN] = switch
    chances[_OWN, _MARKED_INTERLEAVED] = switch * _INTERLEAVED_ODDS
    chances[_MARKED, _OWN_INTERLEAVED] = switch * _INTERLEAVED_ODDS
    chances[_OWN_INTERLEAVED, _MARKED_INTERLEAVED] = interleaved_switch
    chances[_MARKED_INTERLEAVED, _OWN_INTERLEAVED] = interleaved_switch
    np.fill_diagonal(chances, 1 - chances.sum(axis=1))
    return chances


def _places(tokens: Tokens) -> Ints:
    """[n + 1]: the kind of place before each token. A range left out is like a paragraph."""
    places = np.full(len(tokens.bounds), _AFTER_TOKEN)
    for offsets, kind in (
        (sentence_ends(tokens.text), _AFTER_SENTENCE),
        (paragraph_ends(tokens.text), _AFTER_PARAGRAPH),
        (np.ravel(tokens.left_out), _AFTER_PARAGRAPH),
    ):
        places[np.searchsorted(tokens.bounds[:-1], offsets)] = kind
    return places


@compiled
def _forward_backward(
    likelihoods: Floats, transitions: Floats, places: Ints, edge: Floats
) -> Floats:
    """[n, states]: each state's chance, given all tokens. `edge` weighs the first and the last."""
    chances, forward, backward = np.empty_like(likelihoods), edge, edge
    for i in range(len(likelihoods)):
        chances[i] = _normalised(forward * likelihoods[i])
        forward = (transitions[places[i + 1]].T * chances[i]).sum(axis=1)
    for i in range(len(likelihoods) - 1, -1, -1):
        chances[i] = _normalised(chances[i] * backward)
        backward = (transitions[places[i]] * _normalised(backward * likelihoods[i])).sum(axis=1)
    return chances


@compiled
def _normalised(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum()
    return shares
