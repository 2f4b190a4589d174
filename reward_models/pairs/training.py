"""Teach the comparison. To rebuild the shipped weights, in about two minutes, run

    python -m relis_gym.reward_models.pairs.training BENCH

where BENCH is the folder of `_CORPORA`. labels.jsonl has model-labelled pairs of their sentences.
"""

import json
import lzma
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import optimize

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import read_corpus
from relis_gym.reward_models.pairs.comparison import (
    DIFFERENT,
    NEAR,
    RELATIONS,
    SHIPPED,
    Network,
    near_pairs,
)
from relis_gym.reward_models.pairs.examples import Examples, made_examples
from relis_gym.reward_models.pairs.features import cosines, describe
from relis_gym.support.arrays import Floats, Ints, one_thread

LABELS = Path(__file__).with_name("labels.jsonl")
_CORPORA = ("everyday-train", "news-tac2009", "reviews-train")
_MADE = 40_000  # pairs
_HIDDEN = 24
_PRECISION = 6.0  # of the Gaussian prior on a weight
_OF_SUMMARY = 0.1  # the weight of a pair from a summary


def labelled_examples(clusters: Iterable[Cluster], path: Path = LABELS) -> Iterator[Examples]:
    """The labelled pairs of these clusters."""
    labels = defaultdict(list)
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        labels[row["id"]].append((row["first"], row["second"], RELATIONS.index(row["relation"])))
    for cluster in clusters:
        if cluster.id in labels:
            own = np.array(labels[cluster.id])
            yield Examples(cluster, own[:, :2], own[:, 2], 1.0)


def summary_examples(summaries: Mapping[Cluster, Sequence[int]]) -> Iterator[Examples]:
    """Two sentences of a good summary are different facts, however alike."""
    for cluster, summary in summaries.items():
        pairs = near_pairs(cluster, np.array(summary, np.int64))
        yield Examples(cluster, pairs, np.full(len(pairs), DIFFERENT), _OF_SUMMARY)


def described(examples: Iterable[Examples]) -> tuple[Floats, Ints, Floats]:
    """The features, relations and weights of the pairs that are near enough to be compared."""
    parts = []
    for cluster, pairs, relations, weight in examples:
        is_near = cosines(cluster, *pairs.T) >= NEAR
        rows = describe(cluster, *pairs[is_near].T)
        parts.append((rows, relations[is_near], np.full(len(rows), weight)))
    rows, relations, weights = map(np.concatenate, zip(*parts, strict=True))
    return rows, relations, weights


def fit_network(rows: Floats, relations: Ints, weights: Floats, seed: int = 0) -> Network:
    """Minimise the weighted cross-entropy + precision * |w|² / 2."""
    shapes = (rows.shape[1], _HIDDEN), (_HIDDEN,), (_HIDDEN, len(RELATIONS)), (len(RELATIONS),)
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    truth = np.eye(len(RELATIONS))[relations]
    rows = rows.astype(float)

    def unpacked(flat: Floats) -> Network:
        return Network(*map(np.reshape, np.split(flat, ends[:-1]), shapes))

    def loss(flat: Floats) -> tuple[float, Floats]:
        network = unpacked(flat)
        hidden = network.hidden(rows)
        chances = network.chances(hidden)
        value = -weights @ np.log((truth * chances).sum(axis=1))
        by_logit = weights[:, None] * (chances - truth)
        by_inner = by_logit @ network.outer.T * (1 - hidden**2)
        slopes = rows.T @ by_inner, by_inner.sum(axis=0), hidden.T @ by_logit, by_logit.sum(axis=0)
        gradient = np.concatenate([slope.ravel() for slope in slopes])
        return value + _PRECISION * flat @ flat / 2, gradient + _PRECISION * flat

    start = np.random.default_rng(seed).normal(scale=0.1, size=ends[-1])
    with one_thread():
        found = optimize.minimize(
            loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 400}
        )
    return unpacked(found.x)


def fit_comparison(
    summaries: Mapping[Cluster, Sequence[int]], others: Sequence[Cluster] = (), made: int = _MADE
) -> Network:
    """From inputs with a good summary of each, and `others` that have only labelled pairs."""
    examples = chain(
        labelled_examples([*summaries, *others]),
        summary_examples(summaries),
        made_examples(list(summaries), made, seed=0),
    )
    return fit_network(*described(examples))


def _rebuild(bench: Path) -> None:
    everyday, *others = (bench / f"{name}.jsonl.xz" for name in _CORPORA)
    with lzma.open(everyday) as lines:
        chosen = {row["id"]: row["labels"]["summary"] for row in map(json.loads, lines)}
    summaries = {cluster: chosen[cluster.id] for cluster in read_corpus(everyday)}
    fit_comparison(summaries, list(chain(*map(read_corpus, others)))).save(SHIPPED)


if __name__ == "__main__":
    _rebuild(Path(sys.argv[1]))
