"""Documents, and sentences that know where they stand in them."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

_INNER_FILE = re.compile(r"(?:.*&)?(?:file|attachment)=.*?(?=&\w+=|$)")


class Passage(NamedTuple):
    """What a file shows about its text from `start` up to the next passage."""

    start: int
    heading: str | None = None  # of the innermost section
    list_item: bool = False
    speaker: str | None = None
    time: str | None = None  # in a recording, as HH:MM:SS
    table_row: bool = False  # one sentence, as "Depot: Elmby; Staff: 138."
    recognised: bool = False  # read from a picture, so a letter or a digit may be wrong


@dataclass(frozen=True, slots=True)
class Document:
    """A text with `\\n` as its line end, and where it came from."""

    text: str
    source: str
    page_starts: tuple[int, ...] = ()  # the offset in `text` of each page or slide
    row: int | None = None  # in a table, counted from 1 as a spreadsheet does
    title: str | None = field(default=None, kw_only=True)
    date: str | None = field(default=None, kw_only=True)  # ISO 8601
    author: str | None = field(default=None, kw_only=True)  # a message's sender
    # In rising order. Without any, the structure is read from the layout of the plain text.
    passages: tuple[Passage, ...] = field(default=(), kw_only=True)
    cells: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)  # a row's other columns
    text_column: tuple[int, str] = field(default=(0, "text"), kw_only=True)  # its place and name
    # A table's first row carries those without any text, which only an export of the table shows.
    empty_rows: tuple["Document", ...] = field(default=(), kw_only=True, compare=False, repr=False)
    # How its sentences are cited.
    part: str | None = field(default=None, kw_only=True)  # of the file, as `sheet=May`
    page_word: str = field(default="page", kw_only=True)
    label: str | None = field(default=None, kw_only=True)  # a message's sender and date

    @property
    def file(self) -> str:
        """`source`, with the name that the file has in an archive or a message."""
        inner = _INNER_FILE.match(self.part or "")
        return f"{self.source}#{inner[0]}" if inner else self.source

    def passage_at(self, offset: int) -> Passage:
        """The heading, speaker and kind of text at this offset."""
        after = bisect_right(self.passages, offset, key=lambda passage: passage.start)
        return self.passages[after - 1] if after else Passage(0)

    def page_at(self, offset: int) -> int | None:
        """The page or slide at this offset, from 1, if the file has any."""
        return bisect_right(self.page_starts, offset) or None

    def source_at(self, offset: int) -> str:
        """`source` with the place as a URL fragment, and who speaks there in brackets.

        For example `report.pdf#page=3`, or `call.vtt#t=00:12:40 (Ann Vale)`.
        """
        places = [self.part] if self.part else []
        label = self.label
        if self.row is not None:
            places.append(f"row={self.row}")
        if self.page_starts:
            places.append(f"{self.page_word}={self.page_at(offset)}")
        if self.passages:
            passage = self.passage_at(offset)
            places += [f"t={passage.time}"] if passage.time else []
            label = passage.speaker or label
        source = f"{self.source}#{'&'.join(places)}" if places else self.source
        return f"{source} ({label})" if label else source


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
