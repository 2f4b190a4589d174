"""From the blocks of a formatted file to a document: its text and its structure."""

import datetime
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, takewhile
from typing import Any, NamedTuple

from relis_gym.text.bibliography import count_entries, is_bibliography_heading
from relis_gym.text.document import Document, Passage
from relis_gym.text.sentences import GAP, SURELY_MONTH, is_prose
from relis_gym.text.speakers import parts_turns
from relis_gym.text.structure import with_speakers
from relis_gym.text.words import count_words

BLACKED_OUT = "█"

_SPACE_BEFORE_STOP = re.compile(rf" {GAP}(?:{GAP}| {GAP})*+(?=[.,;:!?)])")
_BLACK_BAR = re.compile(f"{BLACKED_OUT}(?: ?{BLACKED_OUT})+")
_INVISIBLE = re.compile(f"[\xad\u200b\ufeff{GAP}]")
_TYPED_BULLET = re.compile(
    r"[-–*•◦▪‣·●○■➢⚫◼⮚❖\uf0a7\uf0b7] |[•◦▪●\uf0a7\uf0b7]" rf"|\(?\d{{1,2}}[.)] (?!{SURELY_MONTH})"
)
_ISO_DATE = re.compile(r"\s*(?:D:)?(\d{4})([-/]?)(\d\d)\2(\d\d)")
_CODE = re.compile(r"[={}#]|\w\(|^\$ ")
# What programs write where nobody gave a title or a name.
_PLACEHOLDER = re.compile(
    r"[(\[<]?(?:anonymous|unspecified|none|null|n/a|(?:no |document |insert )?title"
    r"|unknown|(?:unknown )?author"
    r"|(?:untitled|new|blank|word|pdf|powerpoint)?[ _-]?(?:document|presentation|untitled|slide)"
    r"|book(?= ?\d)|sheet(?= ?\d)|layout(?= ?\d)|scan(?:ned (?:document|image))?|img|print"
    r"|(?:microsoft office |windows )?user|admin(?:istrator)?|python-docx|dokument|präsentation"
    r"|powerpoint-präsentation|présentation powerpoint|presentación de powerpoint|unbenannt"
    r"|ohne titel|sans (?:titre|nom)|sin título|senza titolo|无标题|無題)[ _\d-]*[)\]>]?"
    r"|about:\w+|data:\w+/.*|(?:blob:)?\w+://\S+|[a-z]:\\.*|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|od[pst]|rtf|pdf|txt|html?|dvi|tex|indd|qxd|tiff?|jpe?g|png)"
    r"|[\W_]*|[\da-f-]{20,}",
    re.I,
)
_FEWEST_WITHOUT_STOP = 8
_LONGEST_HEADING = 15  # words, if it ends in a full stop


class Block(NamedTuple):
    text: str
    heading: int = 0  # its level from 1, or 0 for a paragraph
    list_item: bool = False
    page: int = 0  # from 0
    page_breaks: tuple[int, ...] = ()  # where in `text` further pages begin
    speaker: str | None = None
    time: str | None = None
    table_row: bool = False
    caption: str | None = None  # of a row's table
    recognised: bool = False


def word_set(words: str) -> frozenset[str]:
    """The words of a string, as a set."""
    return frozenset(words.split())


def is_wordy(cell: str) -> bool:
    """Whether a table's cell is worth reading. People often leave out its full stop."""
    return is_prose(cell) or sum(map(str.isalpha, cell[:200].split())) >= _FEWEST_WITHOUT_STOP


def reads_as_prose(text: str) -> bool:
    """Whether text in a typewriter's font is sentences, not code."""
    return is_prose(text) and not _CODE.search(text)


def prose_size(blocks: Iterable[Block]) -> int:
    """The characters in the paragraphs that hold sentences."""
    paragraphs = (block.text for block in blocks if not (block.heading or block.table_row))
    return sum(map(len, filter(is_prose, paragraphs)))


def without_soft_hyphens(text: str) -> str:
    """With the words that they part made whole."""
    return text.replace("\xad\n", "").replace("\xad", "")


def tidy(text: str) -> str:
    """One line, without invisible characters."""
    text = " ".join(text.split())
    if text.isascii():
        return text
    # PDFium and RTF give a character beyond the basic plane as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _BLACK_BAR.sub(BLACKED_OUT, text)
    return " ".join(_INVISIBLE.sub("", _SPACE_BEFORE_STOP.sub("", text)).split())


def iso_date(written: object) -> str | None:
    """The day of a date that starts with its year. Any other order is ambiguous."""
    found = _ISO_DATE.match(str(written)) if written else None
    try:
        return found and datetime.date(*map(int, found.group(1, 3, 4))).isoformat()
    except ValueError:
        return None


def to_document(
    blocks: Iterable[Block],
    source: str,
    *,
    title: str | None = None,
    author: str | None = None,
    paged: bool = False,
    **about: Any,
) -> Document:
    """Paragraphs with a blank line between them. An opening heading is the title, else `title`."""
    listed = [block for block in map(_tidied, blocks) if block.text or block.heading]
    opening = next((block for block in listed if block.text), Block(""))
    title = unless_placeholder(title)
    if opening.heading == 1 or (opening.heading and not title):
        title = opening.text
    paragraphs: list[str] = []
    passages: list[Passage] = []
    page_starts: list[int] = []
    offset = 0
    heading = None
    for block in _outside_bibliographies(listed):
        if block.heading:
            heading = block.text or None
            continue
        bullet = None if block.table_row else _TYPED_BULLET.match(block.text)
        text = block.text[bullet.end() :] if bullet else block.text
        passage = Passage(
            offset,
            block.caption or heading,
            block.list_item or bool(bullet),
            block.speaker,
            block.time,
            block.table_row,
            block.recognised,
        )
        is_single = passage.list_item or passage.table_row
        if not passages or is_single or passage[1:] != passages[-1][1:]:
            passages.append(passage)
        if paged:
            page_starts += [offset] * (block.page + 1 - len(page_starts))
            page_starts += [offset + at - len(block.text) + len(text) for at in block.page_breaks]
        paragraphs.append(text)
        offset += len(text) + 2
    whole = "\n\n".join(paragraphs)
    return Document(
        whole,
        source,
        tuple(page_starts),
        title=title or None,
        author=unless_placeholder(author),
        passages=with_speakers(passages, whole),
        **about,
    )


def unless_placeholder(name: str | None) -> str | None:
    """A title or a name, or None if it is only what a program fills in."""
    name = tidy(name or "")
    return None if _PLACEHOLDER.fullmatch(name) else name


def _tidied(block: Block) -> Block:
    text = tidy(block.text)
    if "\n" in block.text and not (block.heading or block.table_row):
        lines = list(filter(None, map(tidy, block.text.split("\n"))))
        if any(ends := [parts_turns(*pair) for pair in pairwise(lines)]):
            joints = ["\n" if is_end else " " for is_end in ends]
            text = "".join(chain(*zip(lines, [*joints, ""], strict=True)))
    # Contracts number their clauses by styling them as headings.
    is_clause = block.heading and text.endswith(".") and count_words(text) > _LONGEST_HEADING
    return block._replace(text=text, heading=0 if is_clause else block.heading)


def _outside_bibliographies(blocks: list[Block]) -> Iterator[Block]:
    place = 0
    while place < len(blocks):
        block = blocks[place]
        place += 1
        if not block.list_item and is_bibliography_heading(block.text):
            following = (blocks[later] for later in range(place, len(blocks)))
            section = takewhile(lambda later: not later.heading, following)
            if entries := count_entries(later.text for later in section):
                place += entries
                continue
            block = block._replace(heading=block.heading or 2)
        yield block
