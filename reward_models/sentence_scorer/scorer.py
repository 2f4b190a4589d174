"""The sentence scorer: a fine-tuned encoder on ONNX Runtime, and the network above it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.request import DEFAULT_WORDS
from relis_gym.mdp.reward import Coverage
from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.meaning.encoders import home_of, load, remedy_for
from relis_gym.meaning.model_files import ENGLISH_ENCODER, Model, ModelUnavailable
from relis_gym.meaning.transformers import TokenEncoder
from relis_gym.reward_models.registry import stored_reward
from relis_gym.reward_models.sentence_scorer import networks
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
                described = networks.of_sentences(cluster, part, concept_gains(cluster))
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
    states = []
    logits = []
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


# Sentences as the encoder reads them: windows of running text, with their structure inline.

WINDOW = 160  # tokens
# Tokens that are read, at most.
_OF_SENTENCE = 96
_OF_HEADING = 20
_OF_MARKS = 36
# BERT's [CLS], [SEP] and [UNK].
_FIRST = 101
_LAST = 102
_UNKNOWN = 100


class Window(NamedTuple):
    tokens: list[int]
    spans: list[tuple[int, int]]  # where each of its sentences starts and ends


def windows_of(
    cluster: Cluster, sentences: Ints, tokenize: Callable[[str], list[int]]
) -> list[Window]:
    """No sentence is divided, and each window opens with the heading that it stands under."""
    windows: list[Window] = []
    last_heading = None
    heading_tokens = []
    for index, (heading, marks) in zip(sentences, _structure(cluster, sentences), strict=True):
        is_new_section = heading != last_heading
        if is_new_section:
            heading_tokens = tokenize(heading and f"# {heading}")[:_OF_HEADING]
            last_heading = heading
        before = tokenize(marks)[:_OF_MARKS]
        own = tokenize(cluster.sentences[index].text)[:_OF_SENTENCE] or [_UNKNOWN]
        needed = is_new_section * len(heading_tokens) + len(before) + len(own)
        if not windows or len(windows[-1].tokens) + needed >= WINDOW:
            windows.append(Window([_FIRST], []))
        tokens, spans = windows[-1]
        if is_new_section or not spans:
            tokens += heading_tokens
        tokens += before + own
        spans.append((len(tokens) - len(own), len(tokens)))
    return [Window([*tokens, _LAST], spans) for tokens, spans in windows]


def _structure(cluster: Cluster, sentences: Ints) -> Iterator[tuple[str, str]]:
    """For each sentence, its heading or title, and what a reader sees directly before it."""
    places = layout(cluster)
    is_after_gap = np.diff(sentences, prepend=-1) > 1
    opens_document = np.diff(cluster.document_of[sentences], prepend=-1) > 0
    is_new_speaker = np.diff(places.speaker[sentences], prepend=0) != 0
    for at, index in enumerate(sentences.tolist()):
        sentence = cluster.sentences[index]
        document = cluster.documents[sentence.document]
        speaker = places.speakers[places.speaker[index]]
        marks = []
        if opens_document[at]:
            marks.append(f"§ {document.author} :" if document.author else "§")
        if is_after_gap[at]:
            marks.append("…")
        if places.opens_paragraph[index]:
            marks.append("•" if places.list_item[index] else "¶")
        if speaker and is_new_speaker[at] and not sentence.text.startswith(speaker):
            marks.append(f"{speaker} :")
        yield places.headings[places.section[index]] or document.title or "", " ".join(marks)


# The bounded part of a long input that the scorer reads for a plain summary.

GUIDE = "concepts-v2"
WORDS_READ = 2400  # for a summary of the usual length
_MOST_COUNTED = 70  # words of a sentence, which is about as far as the encoder reads
_PER_SENTENCE = 3  # words' worth of marks
_OF_NEIGHBOUR = 0.8  # of a sentence's promise goes to the one before it, which it may need
_OF_OPENING = 0.5  # of the best promise, for a document's first sentence


@once_per_cluster
def concepts(cluster: Cluster) -> Coverage:
    """The guide's table, whatever is asked."""
    table = stored_reward(GUIDE).bind(cluster, DEFAULT_WORDS).coverage
    assert table is not None
    return table


@once_per_cluster
def concept_gains(cluster: Cluster) -> Floats:
    """What each sentence alone earns under the guide."""
    return concepts(cluster).gains_after([])


def excerpt(cluster: Cluster, words: int, wanted: Floats | float = 1.0) -> Ints:
    """The most promising sentences that fill so many words. `wanted` scales each one's promise."""
    sizes = cluster.lengths.clip(max=_MOST_COUNTED) + _PER_SENTENCE
    promise = concept_gains(cluster) / np.sqrt(sizes)
    promise = promise + _OF_OPENING * promise.max() / cluster.positions
    promise *= wanted * (cluster.first_copy == np.arange(len(sizes)))
    following = np.append(promise[1:] * (cluster.positions[1:] > 1), 0)
    promise = np.maximum(promise, _OF_NEIGHBOUR * following)
    order = np.argsort(-promise, kind="stable")
    return np.sort(order[sizes[order].cumsum() <= words])
