"""The scorer and the judge, from the encoder's states on. `torch_networks` has their twins.

The scorer gives each sentence a state h(s), from its tokens, its features and a bidirectional GRU
over the input, and a logistic output for each of `OUTPUTS`. The judge reads a draft y:

    link(s, t) = relu(A h(s) + B h(t) + C pair(s, t))        for each t before s in y
    f(s, y)    = softmax(0, W relu(D h(s) + E max over t of link(s, t)))

which gives the chance of no fault, and of each of `FAULTS`.
"""

import numpy as np

from relis_gym.reward_models.sentence_scorer.features import N_OF_PAIRS, N_OF_SENTENCES
from relis_gym.support.arrays import PADDING, Floats, Ints, unit_rows
from relis_gym.support.networks import Weights, linear, logistic, relu

OUTPUTS = (
    *("summary", "useful", "needs context", "faulty"),
    *("decision", "action", "open", "replaced", "answer"),
)
SUMMARY, USEFUL, NEEDS_CONTEXT, FAULTY, DECISION, ACTION, OPEN, REPLACED, ANSWER = range(9)
ITEMS = [DECISION, ACTION, OPEN]  # of minutes; `bag_of_words` adds to their logits
FAULTS = ("dangling", "filler", "repeat", "fragment")

BUCKETS = 2**18  # of hashed words
ENCODED = 384  # numbers in a token's state


def sentence_states(weights: Weights, means: Floats, firsts: Floats, features: Floats) -> Floats:
    """h(s), from the mean of each sentence's token states and the first of them."""
    vectors = unit_rows(means - means.mean(axis=0))
    cosines = vectors @ vectors.T
    likeness = np.tril(cosines, -1).max(axis=1), np.triu(cosines, 1).max(axis=1)
    described = np.column_stack([features, *likeness])
    own = relu(linear(weights, "own", np.hstack([means, firsts, described])))
    context = _both_ways(weights, np.hstack([own, described]))
    whole = linear(weights, "whole", context.mean(axis=0))
    return relu(linear(weights, "state", np.hstack([own, context, described])) + whole)


def output_logits(weights: Weights, means: Floats, states: Floats) -> Floats:
    """A model that was adapted to a team's labels also reads what each sentence is about."""
    logits = linear(weights, "outputs", states)
    if "subjects.weight" in weights:
        logits += means @ weights["subjects.weight"].T
    return logits


def _both_ways(weights: Weights, rows: Floats) -> Floats:
    """PyTorch's GRU, with both directions in each step."""

    def stacked(name: str) -> Floats:
        return np.stack([weights[f"gru.{name}_l0"], weights[f"gru.{name}_l0_reverse"]])

    inputs = np.stack([rows, rows[::-1]]) @ stacked("weight_ih").mT + stacked("bias_ih")[:, None]
    recurrent = stacked("weight_hh").mT.copy()
    bias = stacked("bias_hh")[:, None]
    size = recurrent.shape[1]
    state = np.zeros((2, 1, size), np.float32)
    states = np.empty((2, len(rows), size), np.float32)
    for step in range(len(rows)):
        given = inputs[:, step, None]
        carried = state @ recurrent + bias
        gates = logistic(given[..., : 2 * size] + carried[..., : 2 * size])
        reset = gates[..., :size]
        update = gates[..., size:]
        candidate = np.tanh(given[..., 2 * size :] + reset * carried[..., 2 * size :])
        state = candidate + update * (state - candidate)
        states[:, step, None] = state
    return np.hstack([states[0], states[1, ::-1]])


def draft_states(weights: Weights, states: Floats, pairs: Floats, drafts: Ints) -> Floats:
    """What the judge's last layer reads, for each place of padded rows of `states`' numbers."""
    places = np.arange(drafts.shape[1])
    listed = states[drafts]
    distance = np.subtract.outer(places, places)
    links = linear(weights, "pair", pairs[drafts[:, :, None], drafts[:, None, :]])
    links += linear(weights, "later", listed)[:, :, None]
    links += linear(weights, "earlier", listed)[:, None, :]
    links += (distance == 1)[..., None] * weights["adjacent"]
    is_earlier = (distance > 0) & (drafts != PADDING)[:, None, :]
    linked = (links * is_earlier[..., None]).max(axis=2, initial=0)
    return relu(linear(weights, "judged", np.concatenate([listed, linked], axis=-1)))


def fault_chances(weights: Weights, draft_states: Floats) -> Floats:
    """The chance of each of `FAULTS`."""
    odds = np.exp(linear(weights, "faults", draft_states).clip(max=30))
    return odds / (1 + odds.sum(axis=-1, keepdims=True))


def check_weights(weights: Weights) -> None:
    """Raise ValueError or LookupError unless the networks run on these, as a file's may not."""
    encoded = np.ones((2, ENCODED), np.float32)
    states = sentence_states(weights, encoded, encoded, np.zeros((2, N_OF_SENTENCES), np.float32))
    judged = draft_states(weights, states, np.zeros((2, 2, N_OF_PAIRS)), np.array([[0, 1]]))
    outputs = output_logits(weights, encoded, states), fault_chances(weights, judged)
    sizes = [*(each.shape[-1] for each in outputs), *weights["words.weight"].shape]
    if sizes != [len(OUTPUTS), len(FAULTS), len(ITEMS), BUCKETS]:
        raise ValueError("its arrays do not fit together")
