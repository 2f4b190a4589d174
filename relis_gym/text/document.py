"""Documents, and sentences that know where they stand in them."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple


class Passage(NamedTuple):
    """What a file shows about its text from `start` up to the next passage."""

    start: int
    heading: str | None = None  # of the innermost section
    list_item: bool = False
    speaker: str | None = None
    time: str | None = None  # in a recording, as HH:MM:SS


@dataclass(frozen=True, slots=True)
class Document:
    """A text with `\\n` as its line end, and where it came from."""

    text: str
    source: str
    page_starts: tuple[int, ...] = ()  # the offset in `text` of each page of a PDF
    row: int | None = None  # in a table, counted from 1 as a spreadsheet does
    title: str | None = field(default=None, kw_only=True)
    date: str | None = field(default=None, kw_only=True)  # ISO 8601
    author: str | None = field(default=None, kw_only=True)  # a message's sender
    # In rising order. Without any, the structure is read from the layout of the plain text.
    passages: tuple[Passage, ...] = field(default=(), kw_only=True)
    cells: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)  # a row's other columns

    def passage_at(self, offset: int) -> Passage:
        after = bisect_right(self.passages, offset, key=lambda passage: passage.start)
        return self.passages[after - 1] if after else Passage(0)

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None

    def source_at(self, offset: int) -> str:
        """`source` with the page or row as a URL fragment, such as `report.pdf#page=3`."""
        if self.row is not None:
            return f"{self.source}#row={self.row}"
        return f"{self.source}#page={self.page_at(offset)}" if self.page_starts else self.source


@dataclass(frozen=True, slots=True)
class Sentence:
    """`text` is `documents[document].text[start:end]` with its white space collapsed."""

    text: str
    source: str
    start: int
    end: int
    document: int


def normalise_lines(text: str) -> str:
    """Drop the byte order mark, and end every line with `\\n`."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
