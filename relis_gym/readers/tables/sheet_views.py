"""What a spreadsheet program shows of a sheet, where that differs from the values in it."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from relis_gym.readers.prose import is_wordy, tidy
from relis_gym.readers.tables.grids import NumberedCells

Place = tuple[int, int]  # a row and a column, both from 0


@dataclass
class View:
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    texts: dict[Place, str] = field(default_factory=dict)  # without what is struck out or white
    merged: list[tuple[Place, int]] = field(default_factory=list)  # a cell, and its last row


class Sheet(NamedTuple):
    name: str
    grid: list[list[str]]
    view: View
    corner: Place = (0, 0)  # where the grid starts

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
                for below in grid[row - top + 1 : last - top + 1]:
                    below[column - left] = label
        for row, cells in enumerate(grid, top):
            if row not in view.hidden_rows:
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


def as_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def without_gaps(text: str) -> str:
    """A cell from which something was taken out, with its lines kept."""
    return "\n".join(map(tidy, text.split("\n")))
