"""The sentence scorer: a fine-tuned encoder on ONNX Runtime, and the network above it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.encoders import home_of, load, remedy_for
from relis_gym.meaning.model_files import ENGLISH_ENCODER, Model, ModelUnavailable
from relis_gym.meaning.transformers import TokenEncoder
from relis_gym.meaning.weight_changes import WeightChanges
from relis_gym.reward_models.reader import features, networks
from relis_gym.reward_models.reader.excerpts import concept_gains
from relis_gym.reward_models.reader.windows import windows_of
from relis_gym.support.arrays import Floats, Ints, one_thread
from relis_gym.support.networks import Weights, logistic
from relis_gym.support.progress import progress

# Sentences in one pass. Few training inputs are longer, and a pass compares all of its pairs.
_MOST_AT_ONCE = 400


class Scores(NamedTuple):
    """What the scorer made of some sentences."""

    sentences: Ints  # in rising order
    states: Floats  # (sentences, size), which the judge reads
    logits: Floats  # (sentences, outputs), in the order of `networks.OUTPUTS`

    def chance(self, output: int) -> Floats:
        """Of any output but the `networks.ITEMS`."""
        return logistic(self.logits[:, output])


@dataclass(frozen=True, eq=False)
class Scorer:
    changes: WeightChanges  # to `ENGLISH_ENCODER`
    weights: Weights  # the judge's are among them

    @classmethod
    def of(cls, changes: WeightChanges, weights: Weights) -> Self:
        """With the weights as precise as a file keeps them, so that saving changes no score."""
        rounded = {name: w.astype(np.float16).astype(np.float32) for name, w in weights.items()}
        return cls(changes, rounded)

    @property
    def encoder(self) -> Model:
        """The model that `relis models` lists and fetches."""
        return replace(ENGLISH_ENCODER, changes=self.changes)

    def __call__(self, cluster: Cluster, sentences: Ints) -> Scores:
        """Read these sentences, in rising order, as if the others were not there."""
        home = home_of(cluster.request.encoder)
        return _scores(cluster, self, home, sentences.astype(np.int64).tobytes())

    def states(
        self, cluster: Cluster, sentences: Ints, home: Path
    ) -> Iterator[tuple[Floats, Floats]]:
        """For each run of sentences, the mean of each one's token states, and its own state."""
        encoder = self.loaded(home)
        passes = np.array_split(sentences, -(-len(sentences) // _MOST_AT_ONCE))
        with progress("Reading", total=len(sentences)) as advance, one_thread():
            for part in passes:
                means, firsts = _encoded(cluster, part, encoder)
                described = features.of_sentences(cluster, part, concept_gains(cluster))
                yield means, networks.sentence_states(self.weights, means, firsts, described)
                advance(len(part))

    def loaded(self, home: Path) -> TokenEncoder:
        """The encoder, ready to run."""
        try:
            return load(TokenEncoder, self.encoder, home)
        except ModelUnavailable as error:
            raise ModelUnavailable(
                f"{error}: {remedy_for(home)}. A summary, unlike minutes, can do without it under "
                "the reward concepts-v2"
            ) from error


@once_per_cluster
def _scores(cluster: Cluster, scorer: Scorer, home: Path, packed_sentences: bytes) -> Scores:
    sentences = np.frombuffer(packed_sentences, np.int64)
    states, logits = [], []
    for means, own in scorer.states(cluster, sentences, home):
        states.append(own)
        logits.append(networks.output_logits(scorer.weights, means, own))
    return Scores(sentences, np.concatenate(states), np.concatenate(logits))


def _encoded(cluster: Cluster, sentences: Ints, encoder: TokenEncoder) -> tuple[Floats, Floats]:
    """The mean of each sentence's token states, and the first of them."""
    windows = windows_of(cluster, sentences, encoder.tokens)
    states = encoder.states([window.tokens for window in windows])
    own = [
        tokens[start:end]
        for window, tokens in zip(windows, states, strict=True)
        for start, end in window.spans
    ]
    return np.array([tokens.mean(axis=0) for tokens in own]), np.array([t[0] for t in own])
