"""Fit the heads to labels, by logistic regression. It is convex, so it has one answer."""

import tomllib
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import optimize, sparse, special

from relis_gym.data.timeline import timeline
from relis_gym.meaning.word_vectors import LANGUAGE
from relis_gym.reward_models.legacy.reader.labels import REPLACES, ROLES, SAME, UNLABELLED, Labelled
from relis_gym.reward_models.legacy.reader.pairs import CLAIMS, PairHeads, Pairs
from relis_gym.reward_models.legacy.reader.sentences import (
    N_OUTPUTS,
    Judged,
    SentenceHeads,
    Vocabulary,
    as_gram,
)
from relis_gym.support.arrays import Bools, Floats, Ints, one_thread
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track
from relis_gym.text.speech import without_label

DATA = Path(__file__).with_name("data")
FOLDS = 5
_FEWEST_HOLDERS = 3  # labelled sentences, for a gram to get a weight
# The precision of the Gaussian prior on a weight.
_OF_TERM, _OF_COLUMN, _OF_PAIR = 4.0, 2.0, 0.7
_BALANCE = 0.35  # 1 would make all roles equally likely beforehand

Matrix: TypeAlias = sparse.csr_array | Floats


class HeldOut(NamedTuple):
    """For each label in turn, what heads say that were fitted without its cluster."""

    role: Floats  # (sentence labels, roles)
    alone: Floats
    same: Floats  # (pair labels,)
    replaces: Floats


def fit_heads(
    labelled: Sequence[Labelled], start: tuple[SentenceHeads, PairHeads] | None = None
) -> tuple[SentenceHeads, PairHeads, HeldOut]:
    """Weights are drawn towards those of `start`, or else towards 0."""
    for own in labelled:
        if own.cluster.language != LANGUAGE:
            raise RelisError(f"cluster {own.cluster.id} is not in English, which the heads read")
    fold = np.array(
        [zlib.crc32(own.cluster.documents[0].text.encode()) % FOLDS for own in labelled]
    )
    with one_thread():
        sentence_heads, judged = _fit_sentences(labelled, fold, start and start[0])
        pair_heads, same, replaces = _fit_pairs(labelled, fold, judged, start and start[1])
    chosen = [[index for index, _, _ in own.sentences] for own in labelled]
    role = np.concatenate([j.role[indices] for j, indices in zip(judged, chosen, strict=True)])
    alone = np.concatenate([j.alone[indices] for j, indices in zip(judged, chosen, strict=True)])
    return sentence_heads, pair_heads, HeldOut(role, alone, same, replaces)


def _fit_sentences(
    labelled: Sequence[Labelled], fold: Ints, start: SentenceHeads | None
) -> tuple[SentenceHeads, list[Judged]]:
    """The heads, and each cluster as judged by those of the other folds."""
    vocabulary = _vocabulary(labelled, start)
    rows = sparse.vstack([_rows(vocabulary, own) for own in track(labelled, "labels")], "csr")
    _, role, alone = (
        np.array([label for own in labelled for label in own.sentences], int).reshape(-1, 3).T
    )
    mean = np.zeros((rows.shape[1], N_OUTPUTS))
    if start:
        mean[vocabulary.places_of(start.vocabulary, len(start.weights))] = start.weights
    precision = np.where(np.arange(len(mean)) < vocabulary.n_terms, _OF_TERM, _OF_COLUMN)

    def fit(used: Bools) -> SentenceHeads:
        of_role = _softmax_fit(rows[used], role[used], mean[:, :-1], precision)
        of_role[vocabulary.n_terms] += 0 if start else _lift(role[used])
        of_alone = _logistic_fit(rows[used], alone[used], mean[:, -1], precision)
        return SentenceHeads(vocabulary, _rounded(np.column_stack([of_role, of_alone])))

    row_fold = np.repeat(fold, [len(own.sentences) for own in labelled])
    without = {k: fit(row_fold != k) for k in track(np.unique(fold), "folds")}
    judged = [without[k](own.cluster) for own, k in zip(labelled, fold, strict=True)]
    return fit(np.ones(len(role), bool)), judged


def _lift(roles: Ints) -> Floats:
    """Raises the constant of a rare role, which would otherwise seldom be the likeliest."""
    counts = np.bincount(roles[roles != UNLABELLED], minlength=len(ROLES)) + 1
    return _BALANCE * np.log(counts.max() / counts)


def _fit_pairs(
    labelled: Sequence[Labelled], fold: Ints, judged: Sequence[Judged], start: PairHeads | None
) -> tuple[PairHeads, Floats, Floats]:
    """They read held-out roles, which are as unsure as those of a new text will be."""
    described = map(_pair_rows, labelled, judged)
    of_sense, rows = map(np.vstack, zip(*described, strict=True))
    relation = np.array([label for own in labelled for _, _, label in own.pairs], int)
    start = start or PairHeads(np.zeros(of_sense.shape[1]), np.zeros(rows.shape[1]))

    def fit(used: Bools) -> PairHeads:
        replaces = relation[used] == REPLACES
        same = np.where(replaces, UNLABELLED, relation[used] == SAME)
        return PairHeads(
            _rounded(_logistic_fit(of_sense[used], same, start.same, _OF_PAIR)),
            _rounded(_logistic_fit(rows[used], replaces, start.replaces, _OF_PAIR)),
        )

    row_fold = np.repeat(fold, [len(own.pairs) for own in labelled])
    logits = np.zeros((2, len(relation)))
    for k in np.unique(row_fold):
        heads, tested = fit(row_fold != k), row_fold == k
        logits[:, tested] = of_sense[tested] @ heads.same, rows[tested] @ heads.replaces
    same, replaces = special.expit(logits)
    return fit(np.ones(len(relation), bool)), same, replaces


def _vocabulary(labelled: Sequence[Labelled], start: SentenceHeads | None) -> Vocabulary:
    holders = Counter(gram for grams in _grams_of_sentences(labelled) for gram in grams)
    common = {gram for gram, count in holders.items() if count >= _FEWEST_HOLDERS}
    if start:
        return Vocabulary.of(common.union(start.vocabulary.grams), start.vocabulary.cues)
    listed = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
    cues = {name: sorted(set(map(as_gram, words.split()))) for name, words in listed.items()}
    return Vocabulary.of(common, cues)


def _grams_of_sentences(labelled: Sequence[Labelled]) -> Iterator[set[str]]:
    for own in labelled:
        for index, _, _ in own.sentences:
            stems = as_gram(without_label(own.cluster.sentences[index].text)).split()
            yield {*stems, *map(" ".join, pairwise(stems))}


def _rows(vocabulary: Vocabulary, labelled: Labelled) -> sparse.csr_array:
    described = vocabulary.describe(labelled.cluster)
    entries = described.value, (described.sentence, described.term)
    terms = sparse.csr_array(entries, (len(labelled.cluster.sentences), vocabulary.n_terms))
    indices = np.array([index for index, _, _ in labelled.sentences], int)
    return sparse.hstack([terms[indices], sparse.csr_array(described.dense(indices))], dtype=float)


def _pair_rows(labelled: Labelled, judged: Judged) -> tuple[Floats, Floats]:
    pairs = Pairs(labelled.cluster, judged, timeline(labelled.cluster))
    first, second = np.array(labelled.pairs, int).reshape(-1, 3).T[:2].copy()
    claims = np.array(list(map(pairs.claims, first, second)), float).reshape(-1, len(CLAIMS))
    of_sense, rows = pairs.rows(first, second)
    return of_sense, np.hstack([rows, claims])


def _logistic_fit(
    rows: Matrix, answers: Ints | Bools, mean: Floats, precision: Floats | float
) -> Floats:
    """A softmax of two classes, whose logits lie half the logit of "yes" either side of 0."""
    halves = np.outer(mean, [-0.5, 0.5])
    weights = _softmax_fit(rows, answers.astype(int), halves, 2 * precision)
    return weights[:, 1] - weights[:, 0]


def _softmax_fit(rows: Matrix, classes: Ints, mean: Floats, precision: Floats | float) -> Floats:
    """Minimise the cross-entropy + Σ precision (w − mean)² / 2."""
    rows, classes = rows[classes != UNLABELLED], classes[classes != UNLABELLED]
    truth = np.eye(mean.shape[1])[classes]
    precision = np.reshape(precision, (-1, 1))

    def loss(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(mean.shape)
        log_chances = special.log_softmax(rows @ (mean + change), axis=1)
        value = -(truth * log_chances).sum() + (precision * change**2).sum() / 2
        return value, (rows.T @ (np.exp(log_chances) - truth) + precision * change).ravel()

    found = optimize.minimize(loss, np.zeros(mean.size), jac=True, method="L-BFGS-B", tol=1e-6)
    return mean + found.x.reshape(mean.shape)


def _rounded(weights: Floats) -> Floats:
    """As they are stored."""
    return (np.rint(weights * 256) / 256).astype(np.float32)
