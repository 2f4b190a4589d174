"""Where the header is in a grid of cells, such as a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest

from relis_gym.readers.table_rows import opens_with_data
from relis_gym.readers.tables.documents import NumberCell, Row, column_key
from relis_gym.text.sentences import is_prose

Cells = Sequence[str]
NumberedCells = tuple[int, Cells]

SAMPLE_ROWS = 50
_NUMBER_OR_DATE = re.compile(r"\W*\d[\d\W]*(?:T[\d\W]+Z?|[AP]M.*)?")
_MOST_SUBHEADERS = 2
# What Qualtrics and SurveyMonkey write below the names of their columns.
_SURVEY_LABEL = re.compile(r"""\{['"]ImportId['"]:.*|Open-Ended Response|Response""")
_LONGEST_NAME = 12  # words, unless it is a question


def filled(cells: Cells) -> int:
    """How many of the cells are not blank."""
    return sum(bool(cell.strip()) for cell in cells)


def named_rows(grid: Iterable[NumberedCells], column: str | None) -> Iterator[Row]:
    """The rows below the header. Repeats of the header are left out, and so are blank rows.

    Only a blank row straight below the header is kept, since it shows where the rows begin.
    """
    rows = (row for row in grid if filled(row[1]))
    sample = list(islice(rows, SAMPLE_ROWS))
    place = find_header([cells for _, cells in sample], column)
    header = () if place is None else sample[place][1]
    body = sample if place is None else sample[place + 1 :]
    titles = list(header)
    for _ in range(_MOST_SUBHEADERS if header else 0):
        if len(body) > 1 and _is_subheader(body[0][1], header, [cells for _, cells in body[1:]]):
            titles = _titles(titles, body.pop(0)[1])
    names = _column_names(titles, len(titles))
    if header and body:
        below_header = sample[-len(body) - 1][0] + 1
        if below_header < body[0][0]:
            yield below_header, dict.fromkeys(names, "")
    for number, cells in chain(body, rows):
        if len(cells) > len(names) and filled(cells[len(names) :]):
            names = _column_names(titles, len(cells))
        if cells != header:
            padded = chain(cells, [""] * (len(names) - len(cells)))
            yield number, dict(zip(names, padded, strict=False))


def find_header(rows: list[Cells], column: str | None) -> int | None:
    """Which of these rows names the columns, below any title. None if the data starts at once.

    In doubt an earlier row is taken, since every row above the header is lost.
    """
    for place, cells in enumerate(rows):
        if column and column_key(column) in map(column_key, cells):
            return place
    widths = Counter(map(filled, rows[1:] or rows))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    above = rows[: _first_data_row(rows, usual)]
    if len(above) == len(rows) > 0 and opens_with_data(rows):
        return None
    for place, cells in enumerate(above):
        is_wide = 2 * filled(cells) > usual
        if is_wide and not any(map(is_number, cells)):
            return place
    return max(range(len(above)), key=lambda place: (filled(above[place]), place), default=None)


def _is_subheader(cells: Cells, header: Cells, below: list[Cells]) -> bool:
    """Whether the row goes on naming the columns, as a survey's questions and codes do."""
    if any(map(is_number, cells)):
        return False
    if any(map(_SURVEY_LABEL.fullmatch, cells)) and not any(map(_is_statement, cells)):
        return not any(_SURVEY_LABEL.fullmatch(cell) for cell in below[-1])
    # A ticked answer repeats its column's name too, but then other rows do the same.
    echoes, *later = (_echoes(row, header) for row in (cells, *below))
    if echoes >= 1 + any(map(_is_statement, cells)) and not any(later):
        return True
    # A row of answers may lack its numbers, but would not give each a different word.
    columns = zip_longest(header, cells, *below[1:] or below, fillvalue="")
    words = {top: name for name, top, *rest in columns if top.strip() and all(map(is_number, rest))}
    fills_a_gap = not all(map(str.strip, words.values()))
    return len(words) > 1 and (len(words) > 2 or fills_a_gap or any("?" in cell for cell in cells))


def _titles(upper: Cells, lower: Cells) -> list[str]:
    """The upper names, but for one that spans several columns, as "Scores" does "Speed, Care"."""
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(upper, lower, fillvalue="")]
    titles = []
    for (above, below), (next_above, next_below) in pairwise([*pairs, ("", "")]):
        spans = below and next_below and not next_above and not _SURVEY_LABEL.fullmatch(below)
        titles.append(below if spans else above or below)
    return titles


def _echoes(cells: Cells, header: Cells) -> int:
    return sum(_letters(a) == _letters(b) != "" for a, b in zip(cells, header, strict=False))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:100].casefold()))


def _first_data_row(rows: list[Cells], usual_width: int) -> int:
    numbers = Counter(
        column for cells in rows for column, cell in enumerate(cells) if is_number(cell)
    )
    numeric = [column for column, count in numbers.items() if 2 * count >= len(rows)]
    for place, cells in enumerate(rows):
        if 2 * filled(cells) <= usual_width:
            continue
        typed = [cells[column] for column in numeric if column < len(cells)]
        if place and typed and all(map(is_number, typed)):
            return place
        # A survey's header is made of sentences, but has words where the rows have numbers.
        names_a_number = any(cell.strip() and not is_number(cell) for cell in typed)
        if any(map(_is_statement, cells)) and (place or not names_a_number):
            return place + names_a_number
    return len(rows)


def is_number(cell: str) -> bool:
    """Whether the cell holds only a number or a date."""
    return isinstance(cell, NumberCell) or (
        len(cell) < 40 and bool(_NUMBER_OR_DATE.fullmatch(cell))
    )


def _is_statement(cell: str) -> bool:
    return "?" not in cell[-30:] and (is_prose(cell) or cell.count(" ") >= _LONGEST_NAME)


def _column_names(header: Cells, width: int) -> list[str]:
    """Distinct names, with `column 3` for a blank one and `comment (2)` for a repeat."""
    names = []
    uses = Counter[str]()
    for place in range(width):
        name = " ".join(header[place].split()) if place < len(header) else ""
        name = name or f"column {place + 1}"
        while uses[key := column_key(name)]:
            uses[key] += 1
            name = f"{name} ({uses[key]})"
        uses[key] = 1
        names.append(name)
    return names
