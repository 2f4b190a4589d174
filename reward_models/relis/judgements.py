"""People's judgements of summaries, read and checked: scores, and choices between two."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from reprlib import repr as brief_repr
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from relis_gym.data.lines import numbered_lines
from relis_gym.readers.source import decode_line
from relis_gym.readers.tables import json_row
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import PathLike

# A text that is yet to be split, or sentences, each as its index in the cluster or as its text.
Judged = str | tuple[int | str, ...]

_LISTS = (list, tuple, range, np.ndarray)
_INDEX = re.compile(r" *-?[0-9]{1,9} *")
_QUOTED_INDICES = re.compile(r" *\[[0-9, ]*\] *")
_LEAD_OF_A = {"a": 1.0, "b": -1.0, "tie": 0.0, "skip": 0.0}
_FORMS = 'a judgement holds "id", "summary" and "score", or "id", "a", "b" and "choice"'


class Score(NamedTuple):
    place: str  # for messages
    cluster_id: str
    summary: Judged
    score: float


class Choice(NamedTuple):
    place: str
    cluster_id: str
    a: Judged
    b: Judged
    lead_of_a: float  # 1, −1, or 0 for a tie


Judgement = Score | Choice
Judgements = PathLike | Iterable[Mapping[str, Any] | Judgement]


def read_judgements(source: Judgements, aspects: Sequence[str] | None = None) -> list[Judgement]:
    """From JSON Lines or from dicts. A `scores` object gives the mean of `aspects`, or of all."""
    aspects = [aspects] if isinstance(aspects, str) else aspects
    judgements = []
    for place, row in judgement_rows(source):
        try:
            judgements.append(row if isinstance(row, Judgement) else _parse(place, row, aspects))
        except RelisError as error:
            raise RelisError(f"{place}: {error}") from None
    if not judgements:
        raise RelisError(f"there are no judgements; {_FORMS}")
    return judgements


def judgement_rows(source: Judgements) -> Iterator[tuple[str, Any]]:
    """Each as it was written, with its place."""
    if isinstance(source, str | os.PathLike):
        for number, line in numbered_lines(Path(source)):
            try:
                row = json_row(decode_line(line), number)
            except RelisError as error:
                raise RelisError(f"{source}: {error}; write one judgement to a line") from None
            yield f"{source}, line {number}", row
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        yield from ((f"judgement {number}", row) for number, row in enumerate(source, 1))
    else:
        raise RelisError(f"judgements must be a file or a list, not {type(source).__name__}")


def _parse(place: str, row: Any, aspects: Sequence[str] | None) -> Judgement:
    if not isinstance(row, Mapping):
        raise RelisError(f"it is {type(row).__name__}, not a dict; {_FORMS}")
    # A table with both kinds of judgement is exported with nulls in the other kind's columns.
    is_choice = row.get("summary") is None and not {"a", "b", "choice"}.isdisjoint(row)
    for key in ("id", "a", "b", "choice") if is_choice else ("id", "summary"):
        if row.get(key) is None:
            raise RelisError(f'it has no "{key}"; {_FORMS}')
    cluster_id = str(row["id"])
    if is_choice:
        return Choice(place, cluster_id, _summary(row, "a"), _summary(row, "b"), _lead_of_a(row))
    return Score(place, cluster_id, _summary(row, "summary"), _score(row, aspects))


def _summary(row: Mapping[str, Any], key: str) -> Judged:
    value = row[key]
    if isinstance(value, str) and _QUOTED_INDICES.fullmatch(value):
        value = value.strip("[ ]").split(",")
    listed = [value] if isinstance(value, str) else value
    parts = [_part(part) for part in listed] if isinstance(listed, _LISTS) else [None]
    if None in parts:
        raise RelisError(
            f'"{key}" must be a text or a list of sentence indices, not {brief_repr(value)}'
        )
    sentences = tuple(part for part in parts if part is not None and part != "")
    if not sentences:
        raise RelisError(f'"{key}" is empty, and an empty summary is always worth 0')
    return value if isinstance(value, str) else sentences


def _part(value: Any) -> int | str | None:
    """An index, which a spreadsheet may have written as "3" or 3.0, or a sentence's text."""
    if isinstance(value, str):
        if _INDEX.fullmatch(value):
            return int(value)
        return " ".join(value.split()) if any(map(str.isalnum, value)) else ""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None


def _lead_of_a(row: Mapping[str, Any]) -> float:
    choice = str(row["choice"]).strip().lower()
    if choice not in _LEAD_OF_A:
        raise RelisError(f'"choice" must be "a", "b" or "tie", not {brief_repr(row["choice"])}')
    return _LEAD_OF_A[choice]


def _score(row: Mapping[str, Any], aspects: Sequence[str] | None) -> float:
    if not aspects and row.get("score") is not None:
        return _number("score", row["score"])
    scores = row.get("scores")
    if not isinstance(scores, Mapping) or not scores:
        wanted = 'a "scores" object to take aspects from' if aspects else 'a "score"'
        raise RelisError(f"it holds no number: it needs {wanted}")
    for aspect in aspects or ():
        if aspect not in scores:
            raise RelisError(f'"scores" has no {aspect!r}, only {", ".join(map(str, scores))}')
    return fmean(_number(aspect, scores[aspect]) for aspect in aspects or scores)


def _number(name: str, value: Any) -> float:
    if isinstance(value, Real | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if math.isfinite(float(value)):
                return float(value)
    raise RelisError(f'"{name}" must be a finite number, not {brief_repr(value)}')
