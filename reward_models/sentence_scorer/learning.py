"""Adapt the shipped model to a team's labels, without PyTorch, or fine-tune a new one.

Adapting refits the last layers of the scorer and of the judge. Each is a logistic regression with a
Gaussian prior around the shipped weights, so a few labels change little but what they are about.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from relis_gym.meaning.model_files import models_home
from relis_gym.reward_models.sentence_scorer import networks
from relis_gym.reward_models.sentence_scorer.labels import Labelled
from relis_gym.reward_models.sentence_scorer.model import (
    LANGUAGE,
    ReaderModel,
    item_logits,
    shipped_model,
    with_words,
)
from relis_gym.reward_models.sentence_scorer.networks import ENCODED, OUTPUTS
from relis_gym.reward_models.sentence_scorer.scorer import WORDS_READ, Scorer, excerpt
from relis_gym.support import extras
from relis_gym.support.arrays import PADDING, Floats, Ints, one_thread
from relis_gym.support.errors import RelisError
from relis_gym.support.networks import linear

JUDGE = "a fault in a draft"
_PRIOR = 2.0  # the standard deviation of the change in a typical sentence's logit, for each input
_FOLDS = 5


class _Regression(NamedTuple):
    """The labels of one output. Class 0 has the logit 0, and stands for "no"."""

    name: str
    inputs: Floats  # (labels, size), centred and scaled
    logits: Floats  # (labels, classes - 1) by the shipped model
    classes: Ints
    clusters: Ints
    centre: Floats
    scale: Floats

    def change(self, among: Ints | slice = slice(None)) -> Floats:
        """The most probable change of weights, (size, classes - 1)."""
        inputs = self.inputs[among]
        logits = self.logits[among]
        truth = np.eye(logits.shape[1] + 1)[self.classes[among]]
        shape = inputs.shape[1], logits.shape[1]

        def loss(flat: Floats) -> tuple[float, Floats]:
            log_chances = _log_chances(logits + inputs @ flat.reshape(shape))
            gradient = inputs.T @ (np.exp(log_chances) - truth)[:, 1:]
            penalty = flat @ flat / (2 * _PRIOR**2)
            return penalty - (truth * log_chances).sum(), gradient.ravel() + flat / _PRIOR**2

        with one_thread():
            best = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B")
        return best.x.reshape(shape)

    def layer(self) -> tuple[Floats, Floats]:
        """What to add to the layer's weights and to its bias."""
        weights = self.change().T / self.scale
        return weights, -weights @ self.centre


def _log_chances(logits: Floats) -> Floats:
    return log_softmax(np.pad(logits, ((0, 0), (1, 0))), axis=1)


class HeldOut(NamedTuple):
    """For one judgement's labels, its chances before and after adapting to the other clusters."""

    name: str
    truth: Ints
    shipped: Floats
    adapted: Floats


def fit_reader(labelled: Sequence[Labelled], *, from_scratch: bool, seed: int = 0) -> ReaderModel:
    """The shipped model adapted to the labels, or one that has learnt from them alone."""
    if not from_scratch:
        return Adaptation(labelled).model()
    _check_language(labelled)
    extras.require("neural", "training from scratch")
    from relis_gym.reward_models.sentence_scorer.fine_tuning import fine_tune

    scorer = fine_tune(labelled, seed)
    return ReaderModel(Scorer.of(scorer.changes, with_words(scorer.weights, labelled)))


def _check_language(labelled: Sequence[Labelled]) -> None:
    for own in labelled:
        if own.cluster.language != LANGUAGE:
            name = own.cluster.id
            language = own.cluster.language
            raise RelisError(f"the scorer reads English only, and cluster {name} is {language}")


class Adaptation:
    """Reads the labelled clusters once, for both the model and its measurement."""

    def __init__(self, labelled: Sequence[Labelled]) -> None:
        _check_language(labelled)
        self._shipped = shipped_model()
        weights = self._shipped.scorer.weights
        read = [_read(own, self._shipped.scorer) for own in labelled]
        means, states, logits, targets, judged, faults = map(
            np.concatenate, zip(*read, strict=True)
        )
        clusters = np.repeat(range(len(read)), [len(own.states) for own in read])
        self._of_scorer = [
            _regression(name, [means, states], logits[:, [at]], targets[:, at], clusters)
            for at, name in enumerate(OUTPUTS)
        ]
        self._of_judge = []
        if len(faults):
            logits = linear(weights, "faults", judged)
            clusters = np.repeat(range(len(read)), [len(own.faults) for own in read])
            self._of_judge = [_regression(JUDGE, [judged], logits, faults, clusters)]

    def model(self) -> ReaderModel:
        """The shipped model with its last layers refitted."""
        weights = dict(self._shipped.scorer.weights)
        layers = (regression.layer() for regression in self._of_scorer)
        changes, biases = map(np.concatenate, zip(*layers, strict=True))
        weights["subjects.weight"] = changes[:, :ENCODED]
        weights["outputs.weight"] = weights["outputs.weight"] + changes[:, ENCODED:]
        weights["outputs.bias"] = weights["outputs.bias"] + biases
        for changes, biases in (regression.layer() for regression in self._of_judge):
            weights["faults.weight"] = weights["faults.weight"] + changes
            weights["faults.bias"] = weights["faults.bias"] + biases
        return replace(self._shipped, scorer=Scorer.of(self._shipped.scorer.changes, weights))

    def held_out(self) -> Iterator[HeldOut]:
        """Each judgement that has labels of both kinds, in more than one cluster."""
        for regression in [*self._of_scorer, *self._of_judge]:
            truth = np.sign(regression.classes)
            folds = np.unique(regression.clusters, return_inverse=True)[1] % _FOLDS
            if len(set(truth)) < 2 or not folds.any():
                continue
            adapted = regression.logits.copy()
            for fold in set(folds):
                change = regression.change(np.flatnonzero(folds != fold))
                adapted[folds == fold] += regression.inputs[folds == fold] @ change
            before, after = (
                1 - np.exp(_log_chances(z)[:, 0]) for z in (regression.logits, adapted)
            )
            yield HeldOut(regression.name, truth, before, after)


class _Read(NamedTuple):
    means: Floats
    states: Floats
    logits: Floats
    targets: Floats
    judged: Floats  # what the judge's last layer reads, for each sentence of each draft
    faults: Ints


def _read(labelled: Labelled, scorer: Scorer) -> _Read:
    cluster = labelled.cluster
    drafted = labelled.drafted
    has_label = np.flatnonzero(~np.isnan(labelled.targets).all(axis=1))
    sentences = np.unique(np.concatenate([excerpt(cluster, WORDS_READ), has_label, drafted]))
    passes = scorer.states(cluster, sentences, models_home())
    means, states = map(np.concatenate, zip(*passes, strict=True))
    logits = networks.output_logits(scorer.weights, means, states)
    logits[:, networks.ITEMS] += item_logits(scorer.weights, cluster)[sentences]
    drafts, faults = labelled.padded_drafts()
    of_drafted = states[np.searchsorted(sentences, drafted)]
    pairs = networks.of_pairs(cluster, drafted)
    judged = networks.draft_states(scorer.weights, of_drafted, pairs, drafts)
    held = faults != PADDING
    return _Read(means, states, logits, labelled.targets[sentences], judged[held], faults[held])


def _regression(
    name: str, blocks: list[Floats], logits: Floats, targets: Floats | Ints, clusters: Ints
) -> _Regression:
    """Unlabelled sentences count towards the centre, so that labels move no typical sentence."""
    lengths = [np.full(block.shape[1], np.sqrt(block.var(axis=0).sum()) or 1) for block in blocks]
    inputs = np.hstack(blocks)
    scale = np.concatenate(lengths)
    centre = inputs.mean(axis=0)
    has_label = ~np.isnan(targets)
    scaled = (inputs[has_label] - centre) / scale
    classes = targets[has_label].astype(int)
    return _Regression(name, scaled, logits[has_label], classes, clusters[has_label], centre, scale)
