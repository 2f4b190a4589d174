"""Text with its place on a page, be it drawn by a font or recognised in a picture."""

import statistics
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

WIDE_GAP = 0.7  # ems
# Recognition misjudges the size of type by up to these factors.
_SMALLER = 0.7
_LARGER = 1.25


class Style(NamedTuple):
    size: float
    turns: int = 0  # the direction of writing in quarter turns, or -1 if it is slanted
    monospaced: bool = False
    bold: bool = False
    recognised: bool = False  # invisible over a scan, or found there by us
    sign_font: str | None = None  # such as Symbol, which draws other signs than its letters


@dataclass(slots=True)
class Run:
    """Characters of one style on one baseline, with no wide gap. The page is turned upright."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    is_placed: bool = False  # no space leads up to it, as with a cell beside another


def gap(a: Run, b: Run) -> float:
    """In ems, whichever way the script runs."""
    return max(b.left - a.right, a.left - b.right) / max(a.style.size, b.style.size)


def is_right_to_left(character: str) -> bool:
    """Whether it is a letter of a script such as Hebrew or Arabic."""
    return unicodedata.bidirectional(character) in {"R", "AL"}


def right_to_left_share(text: str) -> float:
    """Of the text's letters."""
    if text.isascii():
        return 0
    letters = list(filter(str.isalpha, text))
    return sum(map(is_right_to_left, letters)) / max(len(letters), 1)


def page_runs(pieces: list[Run]) -> list[Run]:
    """Words joined into runs. A page that reads from the right is mirrored, to lay out as any."""
    if any(piece.style.recognised for piece in pieces):
        _straighten(pieces)
        _even_out_sizes(pieces)
    runs = list(_joined(pieces))
    if right_to_left_share("".join(run.text for run in runs)) > 0.5:
        for run in runs:
            run.left, run.right = -run.right, -run.left
    return runs


def _joined(pieces: Iterable[Run]) -> Iterator[Run]:
    run = None
    for piece in pieces:
        # No scan is quite level, and a recognised word is never raised without being smaller.
        slack = (0.5 if piece.style.recognised else 0.1) * piece.style.size
        if (
            run
            and run.style == piece.style
            and not piece.is_placed
            and abs(run.baseline - piece.baseline) < slack
            and gap(run, piece) < WIDE_GAP
        ):
            run.text += piece.text
            run.left = min(run.left, piece.left)
            run.right = max(run.right, piece.right)
        else:
            if run:
                yield run
            run = piece
    if run:
        yield run


def _straighten(pieces: list[Run]) -> None:
    """Undo the tilt of a scan, which shows in how each word stands against the one before."""
    slopes = [
        (b.baseline - a.baseline) / (b.left - a.left)
        for a, b in pairwise(pieces)
        if abs(b.left - a.left) > a.style.size > 2 * abs(b.baseline - a.baseline)
    ]
    slope = statistics.median(slopes or [0])
    for piece in pieces:
        shift = slope * piece.baseline
        piece.baseline -= slope * piece.left
        piece.left += shift
        piece.right += shift


def _even_out_sizes(pieces: list[Run]) -> None:
    usual = statistics.median_low(piece.style.size for piece in pieces)
    for piece in pieces:
        if piece.style.recognised and _SMALLER < piece.style.size / usual < _LARGER:
            piece.style = piece.style._replace(size=float(round(usual)) or usual)
