"""What a spreadsheet program shows of a sheet, where that differs from the values in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from relis_gym.readers.prose import GAP, is_wordy, tidy
from relis_gym.readers.tables.grids import NumberedCells
from relis_gym.support.limits import CELLS

Place = tuple[int, int]  # a row and a column, both from 0
Rows = dict[int, dict[int, str]]  # the filled cells, by row and column


@dataclass
class View:
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    texts: dict[Place, str] = field(default_factory=dict)  # where it is not the grid's
    merged: list[tuple[Place, int]] = field(default_factory=list)  # a cell, and its last row


class Sheet(NamedTuple):
    name: str
    grid: list[list[str]]  # a blank row may have no cells
    view: View
    corner: Place = (0, 0)  # where the grid starts

    @classmethod
    def of(cls, name: str, rows: Rows, view: View) -> "Sheet":
        """The rectangle around the filled cells."""
        used = {column for row in rows.values() for column, text in row.items() if text}
        if not used:
            return cls(name, [], view)
        columns = range(min(used), max(used) + 1)
        CELLS.check((max(rows) + 1) * len(columns), "the span of one of its sheets")
        grid: list[list[str]] = [[]] * (max(rows) + 1)
        for number, row in rows.items():
            grid[number] = [row.get(column, "") for column in columns]
        return cls(name, grid, view, (0, columns.start))

    def shown_rows(self) -> Iterator[NumberedCells]:
        """Counted from 1."""
        _, grid, view, (top, left) = self

        def holds(row: int, column: int) -> bool:
            return 0 <= row - top < len(grid) and 0 <= column - left < len(grid[row - top])

        for (row, column), text in view.texts.items():
            if holds(row, column):
                grid[row - top][column - left] = text
        for (row, column), last in view.merged:
            # A merged label belongs to each of its rows. A merged comment was still made once.
            if holds(row, column) and not is_wordy(label := grid[row - top][column - left]):
                for below in filter(None, grid[row - top + 1 : last - top + 1]):
                    below[column - left] = label
        for row, cells in enumerate(grid, top):
            if cells and row not in view.hidden_rows:
                shown = (c for n, c in enumerate(cells, left) if n not in view.hidden_columns)
                yield row + 1, list(shown) if view.hidden_columns else cells

    def count_unseen(self) -> int:
        """How many cells of prose are hidden, struck out or white, if only in part."""
        _, grid, view, corner = self
        if not (view.hidden_rows or view.hidden_columns or view.texts):
            return 0
        return sum(
            row in view.hidden_rows or column in view.hidden_columns or (row, column) in view.texts
            for row, cells in enumerate(grid, corner[0])
            for column, cell in enumerate(cells, corner[1])
            if " " in cell and is_wordy(cell)
        )


def without_unseen(text: str, runs: list[tuple[int, bool]]) -> str | None:
    """What is left, or None if all is. Each run has its start, and whether it is unseen."""
    starts, unseen = zip(*runs, strict=True)
    if not any(unseen):
        return None
    pieces = zip(pairwise([*starts, None]), unseen, strict=True)
    return without_gaps("".join(GAP if gone else text[slice(*ends)] for ends, gone in pieces))


def without_gaps(text: str) -> str:
    """A cell from which something was taken out, with its lines kept."""
    return "\n".join(map(tidy, text.split("\n")))
