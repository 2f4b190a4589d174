"""What a spreadsheet program shows of a sheet, where that differs from the values in it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex
from xlrd.formatting import std_format_strings
from xlrd.xldate import xldate_as_datetime

from relis_gym.readers.prose import is_wordy, tidy
from relis_gym.readers.tables.documents import NumberCell
from relis_gym.readers.tables.grids import NumberedCells
from relis_gym.support.limits import CELLS
from relis_gym.text.sentences import GAP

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


# A workbook's dates and times in ISO form, which no order of day and month makes ambiguous.


def iso_moment(days: float, from_1904: bool, is_duration: bool) -> str | None:
    """A count of days as a date, a time or both, or None if it is outside the calendar."""
    if days < 0:
        return None
    try:
        if is_duration or days < 1:
            return clock_time(days * 86_400)
        return str(xldate_as_datetime(days, from_1904)).removesuffix(" 00:00:00")
    except OverflowError:
        return None


def clock_time(seconds: float) -> str:
    """Hours, minutes and seconds. The hours of a duration may pass 24."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")


# A number as Excel shows it under a format code: 7.5%, not 0.075. Dates are in ISO form.

GENERAL = "General"

# A file leaves the currency of a built-in format to the computer that shows it.
_BUILT_IN = {number: code.replace("$", "") for number, code in std_format_strings.items()}
_BUILT_IN |= dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd")  # East Asian dates
_LONGEST_CODE = 255
_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
_TEXT = r'"(?P<text>[^"]*)"|\\(?P<text>.)|\[\$(?P<text>[^\]-]*)(?:-[^\]]*)?\]'
_STYLE = r"[_*].|\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]"
_AFFIX = rf"(?:{_TEXT}|{_STYLE}|(?P<text>[\p{{Sc}} ()+-]|(?P<percent>%)))*+"
_DIGITS = r"(?P<whole>[#?0]+(?:,[#?0]+)*)(?:\.(?P<decimals>0*[#?]*))?"
_SECTION = regex.compile(rf"{_AFFIX}(?:{_DIGITS}{_AFFIX})?", regex.I)


def format_code(number: int, stated: str | None) -> str:
    """The code of a format's number. `stated` is the one that the file gives for it, if any."""
    return stated or _BUILT_IN.get(number, GENERAL)


@lru_cache(maxsize=100_000)
def shown_number(value: float, code: str, from_1904: bool) -> str:
    """The plain number, if the code is not understood. `from_1904` is how days are counted."""
    plain = f"{value:.15g}"
    if code in {GENERAL, "@"} or len(code) > _LONGEST_CODE or not math.isfinite(value):
        return plain
    fields = regex.sub(rf"{_LITERAL}|(?<=s\]?)\.0+", "", code.lower())
    if regex.search("[ymdhs]", fields) and not regex.search("[0#?]", fields):
        shown = iso_moment(value, from_1904, is_duration="[" in fields)
    else:
        shown = _by_sections(Decimal(plain), code)
    return plain if shown is None else NumberCell(" ".join(shown.split()))


def _by_sections(value: Decimal, code: str) -> str | None:
    """A code has sections for positive numbers, negative numbers, zero and text."""
    parts = regex.split(rf"(?:{_LITERAL})(*SKIP)(*FAIL)|;", code.removesuffix(";@"))
    sections = [found for part in parts[:3] if (found := _SECTION.fullmatch(part))]
    if len(sections) < len(parts[:3]):
        return None
    if value >= 0:
        return _by_section(value, sections[2 if value == 0 and len(sections) == 3 else 0])
    if len(sections) == 1:
        shown = _by_section(-value, sections[0])
        return shown if shown == _by_section(Decimal(0), sections[0]) else f"-{shown.lstrip()}"
    shown = _by_section(-value, sections[1])
    # A loss that only its colour marks would be read as a gain.
    is_signed = regex.search("[-−(]", shown) and shown != _by_section(-value, sections[0])
    return shown if is_signed or not shown else None


def _by_section(value: Decimal, section: regex.Match[str]) -> str:
    pieces = list(zip(section.starts("text"), section.captures("text"), strict=True))
    whole = section["whole"] or ""
    if whole.strip("?") or (whole and value):  # "??" only pads the dash that stands for zero
        value = value.scaleb(2 * len(section.captures("percent")))
        pieces.append((section.start("whole"), _digits(value, whole, section["decimals"] or "")))
    return "".join(text for _, text in sorted(pieces))


def _digits(value: Decimal, whole: str, decimals: str) -> str:
    rounded = value.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP)
    units, _, fraction = f"{rounded.scaleb(-len(decimals)):f}".partition(".")
    units = units.zfill(whole.count("0"))
    if "," in whole:
        units = regex.sub(r"\B(?=(?:\d{3})+$)", ",", units)
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{units}.{fraction}" if fraction else units
