"""Whether a remark is for its subject, against it, or neither.

Three ridge regressions on the encoder's vectors give a score for each. They are fitted when they
are needed, on the remarks of examples.toml, so they suit any encoder, and every language that it
knows. Words of praise or complaint and a row's rating add to those scores.
"""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from relis_gym.grouping.lexicon import Languages, content_words, wording
from relis_gym.meaning.encoders import Encoder, embed
from relis_gym.meaning.word_encoder import WordEncoder
from relis_gym.support.arrays import Floats, unit_rows

FOR, AGAINST = "for", "against"
STANCES = {1: FOR, -1: AGAINST, 0: None}  # by the sign of a side

_RIDGE = 2.0
_SHARPNESS = 4.3  # from scores to logits
# What each piece of evidence adds to one side's score, and takes from the other's.
_PLAIN_WORD, _NEGATED_WORD, _RATING = 0.1, 0.4, 0.3
_DECIDING_WORD = 0.5  # a remark's only word, or any where there is no model
_WITHOUT_MODEL = np.array([0.0, 0.0, 0.15])  # the scores


class SideModel:
    """An encoder, with what the examples teach about its vectors."""

    def __init__(self, encoder: Encoder, languages: Languages) -> None:
        self.encoder, self.languages = encoder, languages
        self.has_model = not isinstance(encoder, WordEncoder)
        if not self.has_model:
            return
        texts, classes = _examples()
        examples = embed(encoder, texts)
        # Some encoders put all texts in a narrow cone. Without its axis, unrelated ones score 0.
        self._background = examples.mean(axis=0)
        x, y = unit_rows(examples - self._background), np.eye(3)[classes]
        x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
        gram = (x - x_mean) @ (x - x_mean).T + _RIDGE * np.eye(len(x))
        self._weights = (x - x_mean).T @ np.linalg.solve(gram, y - y_mean)
        self._bias = y_mean - x_mean @ self._weights

    def vectors(self, texts: list[str]) -> Floats:
        vectors = embed(self.encoder, texts)
        if self.has_model:
            vectors -= self._background
        return unit_rows(vectors)

    def sides(self, texts: list[str], vectors: Floats, ratings: Floats | float = 0.0) -> Floats:
        """The chance of "for" less that of "against". `ratings` run from -1 to 1."""
        plain, negated = np.array([wording(text, self.languages) for text in texts]).T
        scores, per_word = _WITHOUT_MODEL, np.array(_DECIDING_WORD)
        if self.has_model:
            scores = vectors @ self._weights + self._bias
            # The fewer words a remark has, the less room there is for another sense of one.
            lengths = np.array([len(content_words(text, self.languages)) for text in texts])
            per_word = np.maximum(per_word / lengths.clip(1), _PLAIN_WORD)
        evidence = per_word * plain + _NEGATED_WORD * negated + _RATING * ratings
        odds = np.exp(_SHARPNESS * (scores + np.outer(evidence, [1, -1, 0])))
        is_question = np.array([text.endswith(("?", "？")) for text in texts])
        return np.where(is_question, 0, (odds[:, 0] - odds[:, 1]) / odds.sum(axis=1))


@cache
def _examples() -> tuple[list[str], list[int]]:
    """The texts, and for each 0 if it is for, 1 if against and 2 if neither."""
    table = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))
    pairs = [line.split(" | ") for line in table["sides"].splitlines()]
    neither = table["neither"].splitlines()
    texts = [text for pair in pairs for text in pair]
    return texts + neither, [0, 1] * len(pairs) + [2] * len(neither)
