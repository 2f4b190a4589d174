"""Documents, and sentences that know where they stand in them."""

from bisect import bisect_right
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Document:
    """A text with `\\n` as its line end, and where it came from."""

    text: str
    source: str
    page_starts: tuple[int, ...] = ()  # the offset in `text` of each page of a PDF
    row: int | None = None  # in a table, counted from 1 as a spreadsheet does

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
