"""An RTF table as HTML. RTF has only rows, each with the right edges of its own cells."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import zip_longest


@dataclass
class _Cell:
    right: int = 0
    ground: str = ""
    joins_left: bool = False
    joins_above: bool = False
    html: str = ""
    rows: int = 1


class Table:
    def __init__(self) -> None:
        self._rows: list[list[_Cell]] = []
        self._shapes: list[_Cell] = []  # they hold for each row until new ones are given
        self._shape = _Cell()
        self._contents: list[list[str]] = [[]]

    def take(self, word: str, value: int | str) -> bool:
        """Whether the control word is one that shapes a table."""
        match word:
            case "trowd":
                self._shapes, self._shape = [], _Cell()
            case "clcbpat":
                self._shape.ground = str(value)
            case "clmrg":
                self._shape.joins_left = True
            case "clvmrg":
                self._shape.joins_above = True
            case "cellx":
                self._shape.right = int(value)
                self._shapes.append(self._shape)
                self._shape = _Cell()
            case "row":
                self._end_row()
            case _:
                return False
        return True

    def add(self, paragraph: str) -> None:
        self._contents[-1].append(paragraph)

    def end_cell(self) -> None:
        self._contents.append([])

    def close(self) -> str:
        """The rows so far, if there are any."""
        if any(self._contents):
            self._end_row()
        rows, self._rows = self._rows, []
        # Programs round the same edge differently from row to row.
        edges = sorted({_rounded(cell.right) for row in rows for cell in row})
        above: dict[int, _Cell] = {}
        spans = []
        for row in rows:
            columns = [bisect_right(edges, _rounded(cell.right)) for cell in row]
            kept = []
            for cell, start, end in zip(row, [0, *columns], columns, strict=False):
                if cell.joins_above and end in above:
                    above[end].rows += 1
                else:
                    above[end] = cell
                    kept.append((cell, max(end - start, 1)))
            spans.append(kept)
        written = "".join(f"<tr>{''.join(_html(*span) for span in row)}</tr>" for row in spans)
        return f"<table>{written}</table>" if rows else ""

    def _end_row(self) -> None:
        row: list[_Cell] = []
        contents = [content for content in self._contents if content]
        for content, shape in zip_longest(contents, self._shapes[: len(contents)]):
            shape = shape or _Cell()
            if shape.joins_left and row:
                row[-1].right = shape.right
            else:
                row.append(replace(shape, html="".join(content)))
        self._rows.append(row)
        self._contents = [[]]


def _rounded(twips: int) -> int:
    return round(twips / 20)


def _html(cell: _Cell, columns: int) -> str:
    spans = f"colspan={columns} rowspan={cell.rows}"
    return f'<td {spans} style="background:{cell.ground}">{cell.html}</td>'
