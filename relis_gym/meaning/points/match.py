"""From texts to what the search for points needs: their vectors, and what kind of remark each is.

The built-in encoders were fine-tuned for this. Any other is fitted when it is needed, on the
fictional tables: a ridge regression tells the kinds, and a remark's side joins its vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from relis_gym.data.lines import json_rows
from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.meaning.claims import is_negation, words_of
from relis_gym.meaning.encoders import (
    Encoder,
    EncoderSpec,
    built_in_for,
    embed,
    encoder_or_words,
)
from relis_gym.meaning.model_files import ENGLISH_ENCODER, Model
from relis_gym.meaning.terms import WordEncoder
from relis_gym.support.arrays import Bools, Floats, unit_rows
from relis_gym.support.networks import prefixed, unprefixed
from relis_gym.support.storage import Format, PathLike

_TABLES_FOR_A_MODEL = 8  # one fictional table in so many; words are quick, and get them all
_RIDGE = 1.0
_SHARPNESS = 6.0  # from a regression's scores to logits
_SIDE = 0.6  # the length that a sure side adds to a vector of length 1


class Reading(NamedTuple):
    vectors: Floats  # (texts, dimensions), of length 1
    kinds: Floats  # (texts, KINDS) the chance of each

    @property
    def sides(self) -> Floats:
        """From 1 for sure praise to -1 for a sure complaint."""
        return self.kinds[:, FOR] - self.kinds[:, AGAINST]


@dataclass(frozen=True, eq=False)
class Matcher:
    encoder: Encoder
    kinds: Floats  # (KINDS, dimensions + 1) from a vector and a 1 to logits
    background: Floats | None = None  # the mean vector of an encoder that we did not fine-tune

    def read(self, texts: Sequence[str]) -> Reading:
        """Each text is read on its own."""
        vectors = _encoded(self.encoder, texts)
        if self.background is not None:
            vectors = unit_rows(vectors - self.background)
        logits = vectors @ self.kinds[:, :-1].T + self.kinds[:, -1]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        reading = Reading(vectors, odds / odds.sum(axis=1, keepdims=True))
        if self.background is None:
            return reading
        with_sides = np.column_stack([vectors, _SIDE * reading.sides]).astype(np.float32)
        return reading._replace(vectors=unit_rows(with_sides))


def matcher_for(spec: EncoderSpec, languages: Sequence[str]) -> Matcher:
    """Words stand in, with a warning, for a built-in model that cannot be had."""
    encoder = encoder_or_words(spec, languages, changed=for_points)
    if isinstance(encoder, WordEncoder):
        return _fitted_to_words(encoder.language)
    if published := built_in_for(spec, languages):
        return Matcher(encoder, shipped_weights(published).kinds)
    return _fitted(encoder)


@cache
def _fitted_to_words(language: str) -> Matcher:
    return _fitted(WordEncoder(language))


def _fitted(encoder: Encoder) -> Matcher:
    is_words = isinstance(encoder, WordEncoder)
    if isinstance(encoder, WordEncoder) and encoder.language != "en":  # the examples teach nothing
        size = embed(encoder, []).shape[1]
        return Matcher(encoder, np.zeros((len(KINDS), size + 1)), np.zeros(size, np.float32))
    tables = read_tables(FICTIONAL)[:: 1 if is_words else _TABLES_FOR_A_MODEL]
    declined = [] if is_words else non_answers()
    texts = [text for table in tables for text in table.texts] + declined
    kinds = [table.kinds(table.makes) for table in tables]
    targets = np.vstack([*kinds, np.eye(len(KINDS))[[NON_ANSWER] * len(declined)]])
    vectors = _encoded(encoder, texts)
    # Some encoders put all texts in a narrow cone. Without its axis, unrelated ones score 0.
    background = vectors.mean(axis=0) * (not is_words)
    inputs = np.column_stack([unit_rows(vectors - background), np.ones(len(texts), np.float32)])
    gram = inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1])
    return Matcher(encoder, _SHARPNESS * np.linalg.solve(gram, inputs.T @ targets).T, background)


def _encoded(encoder: Encoder, texts: Sequence[str]) -> Floats:
    vectors = embed(encoder, texts)
    if isinstance(encoder, WordEncoder):  # which reads no negation
        negates = partial(is_negation, language=encoder.language)
        vectors[[any(map(negates, words_of(text.replace("’", "'")))) for text in texts]] *= -1
    return vectors


# The files of the fine-tuned encoders: one for English, and one for all other languages.

_FORMAT = Format("point-model", 1)
_OF_CHANGES = "encoder:"  # before the names of a file's arrays


@dataclass(frozen=True, eq=False)
class PointWeights:
    """All that was learnt. It holds no text."""

    changes: WeightChanges
    kinds: Floats  # (kinds, dimensions + 1) from a vector and a 1 to the logit of each kind

    def save(self, path: PathLike) -> None:
        """Write one file."""
        arrays = prefixed(_OF_CHANGES, self.changes.arrays) | {"kinds": self.kinds}
        _FORMAT.save_arrays(path, {}, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """From a file that `save` wrote."""
        _, arrays = _FORMAT.load_arrays(path)
        return cls(WeightChanges(unprefixed(_OF_CHANGES, arrays)), arrays["kinds"])


@cache
def shipped_weights(published: Model) -> PointWeights:
    """Those for one of the two built-in encoders."""
    name = "points-v1.npz" if published == ENGLISH_ENCODER else "points-multilingual-v1.npz"
    return PointWeights.load(Path(__file__).with_name(name))


def for_points(published: Model) -> Model:
    """The model for points that `relis models` lists and fetches."""
    return replace(published, changes=shipped_weights(published).changes)


# Tables whose points are labelled, and what people write when they decline to answer.

FICTIONAL = Path(__file__).with_name("fictional_tables.jsonl")
# What a remark is: praise, a complaint, another point, an aside that is its own, or no answer.
KINDS = ("for", "against", None, "aside", "non-answer")
FOR, AGAINST, NEUTRAL, ASIDE, NON_ANSWER = range(len(KINDS))


class Table(NamedTuple):
    """The remarks of one table, and the points that three or more of its rows make."""

    source: str
    documents: list[str]  # the rows, if they are given apart from their remarks
    texts: list[str]
    rows: list[int]  # of each remark
    makes: Bools  # (remarks, points)
    wordings: list[str]  # of each point, as an analyst would put it
    stances: list[str | None]

    @classmethod
    def of(cls, row: dict[str, Any]) -> Self:
        """From a line with `sentences`, and `points` that list those which make them."""
        sentences = row["sentences"]
        points = row["points"]
        makes = np.zeros((len(sentences), len(points)), bool)
        for number, point in enumerate(points):
            makes[point["sentences"], number] = True
        return cls(
            row.get("source", "fictional"),
            row.get("documents", []),
            [sentence["text"] for sentence in sentences],
            [sentence.get("document", number) for number, sentence in enumerate(sentences)],
            makes,
            [point["point"] for point in points],
            [point["stance"] for point in points],
        )

    def kinds(self, makes: Bools) -> Floats:
        """For remarks that make these points, the share of each of `KINDS`."""
        counts = makes @ np.eye(len(KINDS))[[KINDS.index(stance) for stance in self.stances]]
        counts[:, ASIDE] = ~makes.any(axis=1)
        return counts / counts.sum(axis=1, keepdims=True)


def read_tables(path: PathLike) -> list[Table]:
    """From JSON Lines, plain or as .xz."""
    return [Table.of(row) for _, row in json_rows(Path(path))]


@cache
def non_answers() -> list[str]:
    """Model-written, in English and then in other languages."""
    return Path(__file__).with_name("non_answers.txt").read_text("utf-8").splitlines()
