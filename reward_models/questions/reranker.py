"""The reranker reads the question beside each window, and gives each sentence a logit.

    logit(s) = published classifier(first token) / 2 + 2 × network(mean of the tokens of s)

The multilingual reranker is as published. It has only the first term, so it reads one sentence at a
time.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.bm25 import content_stems
from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.meaning.encoders import load_for
from relis_gym.meaning.model_files import ENGLISH_RERANKER, MULTILINGUAL_RERANKER, Model
from relis_gym.meaning.transformers import Reranker, Spans
from relis_gym.reward_models.questions.passages import passages, speaker_of
from relis_gym.reward_models.questions.query import Query
from relis_gym.support.arrays import Floats, Ints, first_places
from relis_gym.support.networks import Weights, linear, relu
from relis_gym.text.speakers import names_speaker

# Sentences as the reranker reads them: short runs of text, under all that a reader would see.

# All in characters.
WINDOW = 520
_OWN_WINDOW = 340  # a longer sentence is read alone
_WHOLE = 700  # a longer sentence or label is read in pieces
_PIECE = 300
_BEFORE = 80  # of the sentence before a window
_SPEAKER = 30
_MOST_PIECES = 8
_MOST_OF_LABEL = 4  # pieces


class Window(NamedTuple):
    text: str
    sentences: list[int]
    spans: list[tuple[int, int]]  # where each of them starts and ends in `text`


def windows_of(
    cluster: Cluster, query: Query, ranked: Ints, size: int = WINDOW
) -> Iterator[Window]:
    """Those that hold these sentences, in their order. At size 0 each sentence has its own."""
    starts = _starts(cluster, size)
    numbers = np.searchsorted(starts, ranked, side="right") - 1
    for number in numbers[first_places(numbers)]:
        sentences = range(starts[number], starts[number + 1])
        opening = _opening(cluster, query, sentences[0])
        texts = [cluster.sentences[index].text for index in sentences]
        if len(texts) == 1:
            for piece in _pieces(texts[0], query, _MOST_PIECES):
                yield _window(cluster, opening, sentences, [piece])
        else:
            yield _window(cluster, opening, sentences, texts)


@once_per_cluster
def _starts(cluster: Cluster, size: int) -> Ints:
    """The first sentence of each window, and then the end. A section is divided evenly."""
    lengths = np.array([len(sentence.text) for sentence in cluster.sentences])
    if not size:
        return np.arange(len(lengths) + 1)
    is_long = lengths > _OWN_WINDOW
    opens = ~passages(cluster).follows | is_long | np.roll(is_long, 1)
    section = np.cumsum(opens) - 1
    total = np.bincount(section, lengths)[section]
    before = np.cumsum(lengths) - lengths
    middle = before - before[opens][section] + lengths / 2
    part = np.floor(middle / total * np.ceil(total / size))
    return np.append(np.flatnonzero(opens | (part != np.roll(part, 1))), len(lengths))


def _opening(cluster: Cluster, query: Query, first: int) -> str:
    """The label, and how the sentence before the window ends."""
    places = passages(cluster)
    label = " ".join(_pieces(places.labels[places.label[first]], query, _MOST_OF_LABEL))
    before = cluster.sentences[first - 1].text if places.follows[first] else ""
    if len(before) > _BEFORE:
        before = before[-_BEFORE:].split(" ", 1)[-1]
    return " ".join(filter(None, [label and f"{label}:", before]))


def _window(cluster: Cluster, opening: str, sentences: range, texts: list[str]) -> Window:
    in_list = passages(cluster).in_list
    text = opening
    spans = []
    last_speaker = ""
    for index, own in zip(sentences, texts, strict=True):
        speaker = speaker_of(cluster, index)
        if speaker and speaker != last_speaker and not names_speaker(own, speaker):
            text += f" {speaker[:_SPEAKER]}:"
        last_speaker = speaker
        text += " • " if in_list[index] >= 0 else " "
        spans.append((len(text), len(text) + len(own)))
        text += own
    return Window(text, list(sentences), spans)


def _pieces(text: str, query: Query, most: int) -> list[str]:
    """All of a text, or of a very long one the pieces that hold most of the query's words."""
    if len(text) <= _WHOLE:
        return [text]
    pieces = textwrap.wrap(text, _PIECE, break_on_hyphens=False)
    stems = content_stems(query.terms, query.language)
    held = [sum(stem in piece.casefold() for stem in stems) for piece in pieces]
    return [pieces[place] for place in np.sort(np.argsort(np.negative(held), kind="stable")[:most])]


# Reading the windows.

# Characters that are read for one question, which bounds its time.
_READ = 11_000
_READ_BY_MULTILINGUAL = 6_500


@dataclass(frozen=True, eq=False)
class TunedReranker:
    """The English reranker, as we fine-tuned it."""

    changes: WeightChanges
    head: Weights

    @property
    def model(self) -> Model:
        """The model that `relis models` lists and fetches."""
        return replace(ENGLISH_RERANKER, changes=self.changes)

    def __call__(self, cluster: Cluster, query: Query, ranked: Ints) -> tuple[Ints, Floats]:
        """The sentences in the windows of the first of `ranked`, in order, and their logits."""
        windows = _first(windows_of(cluster, query, ranked), query, _READ)
        reranker = load_for(Reranker, self.model, cluster.request.encoder)
        marked = tuple((each.text, tuple(each.spans)) for each in windows)
        states = _states(reranker, query.text, marked)
        logits = [sentence_logits(self.head, own[:1], own[1:]) for own in states]
        return _by_sentence(windows, np.concatenate(logits))


@lru_cache(maxsize=1)  # a question is asked again for another length, or to keep a sentence
def _states(reranker: Reranker, query: str, marked: tuple[tuple[str, Spans], ...]) -> list[Floats]:
    return reranker.span_states(query, marked)


def sentence_logits(head: Weights, first: Floats, means: Floats) -> Floats:
    """From the state of a window's first token, and the mean state of each of its sentences."""
    of_window = linear(head, "classifier", np.tanh(linear(head, "pooler", first)))
    return (of_window / 2 + 2 * linear(head, "output", relu(linear(head, "hidden", means))))[:, 0]


def multilingual_reranker(cluster: Cluster, query: Query, ranked: Ints) -> tuple[Ints, Floats]:
    """As `TunedReranker`, for any languages."""
    return published_reranker(MULTILINGUAL_RERANKER, cluster, query, ranked)


def published_reranker(
    model: Model, cluster: Cluster, query: Query, ranked: Ints
) -> tuple[Ints, Floats]:
    """The first of `ranked`, in order, and their logits by a cross-encoder as it was published."""
    windows = _first(windows_of(cluster, query, ranked, size=0), query, _READ_BY_MULTILINGUAL)
    reranker = load_for(Reranker, model, cluster.request.encoder)
    return _by_sentence(windows, reranker.score(query.text, [each.text for each in windows]))


def _first(windows: Iterable[Window], query: Query, characters: int) -> list[Window]:
    taken = []
    for window in windows:
        taken.append(window)
        characters -= len(query.text) + len(window.text)
        if characters <= 0:
            break
    return taken


def _by_sentence(windows: Sequence[Window], logits: Floats) -> tuple[Ints, Floats]:
    """A sentence that was read in pieces has the logit of the best."""
    sentences, place = np.unique(
        [s for each in windows for s in each.sentences], return_inverse=True
    )
    best = np.full(len(sentences), -np.inf)
    np.maximum.at(best, place, logits)
    return sentences, best
