"""The title, headings, list items, speakers and date that plain text shows by its layout."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, repeat

from relis_gym.text.dates import date_in_name, date_in_opening
from relis_gym.text.document import Document, Passage
from relis_gym.text.sentences import list_items
from relis_gym.text.speakers import Turn, find_turns

# A short line with a blank line before it, perhaps underlined or marked as in Markdown.
_LONE_LINE = re.compile(r"\n\n[ \t]*(\S[^\n]{0,159}+)(?=(\n[=-]{3,}[ \t]*)?\n(\s*\S))")
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.? (?=[A-Z])")
_ENDS_A_CLAUSE = re.compile(r"[.!?,;。！？؟।…\"”’'»\-—]$|[.!?]\)$")
_LONGEST_HEADING = 12  # words
_LONGEST_TITLE = 25  # words
_LONGEST_NUMBERED = 6  # words
_ITEM = re.compile(r"^[ \t]*(?:[-*•◦▪‣·]|\(?\d{1,2}[.)])[ \t]+(?=\S)", re.M)
_MAY_HOLD_ITEM = re.compile(r"\n[ \t]*(?:[-*•◦▪‣·●○■➢]|\(?\d+[.)])\s")
_NOTE_END = re.compile(r"\n\n+|\n(?=[ \t]*[-*•] )")

QUOTED = (">", "&gt;")  # how a reply marks the lines that it quotes
_SIGNATURE = re.compile(r"\n-- ?(?:\n|[A-Z]| -)")
_LONGEST_SIGNATURE = 600  # characters


def signature_start(text: str) -> int:
    """Where "-- " sets off the last few lines of a message, or else the text's end."""
    found = _SIGNATURE.search(text, max(len(text) - _LONGEST_SIGNATURE, 1))
    return found.start() if found else len(text)


def with_structure(document: Document, language: str) -> Document:
    """The document with what its layout shows, wherever its reader gave nothing."""
    if document.row is not None and "\n" not in document.text:
        return document
    passages = document.passages or _passages(document.text, language)
    title = document.title
    if title is None and passages and not document.passages:
        opens = not document.text[: passages[0].start].strip()
        title = passages[0].heading if opens else None
    date = document.date or date_in_opening(document.text) or date_in_name(document.source)
    if (passages, title, date) == (document.passages, document.title, document.date):
        return document
    return replace(document, passages=passages, title=title, date=date)


def _passages(text: str, language: str) -> tuple[Passage, ...]:
    turns = find_turns(text)
    labels = {turn.label for turn in turns if turn.speaker}
    headings = {start: heading for start, heading in _headings(text) if start not in labels}
    in_heading = {start + shift for start in headings for shift in range(5)}  # "2. Methods"
    items = {start: end for start, end in _items(text, language).items() if start not in in_heading}
    passages = []
    heading = None
    for start in sorted({*headings, *items, *items.values()}):
        heading = headings.get(start, heading)
        passages.append(Passage(start, heading, start in items))
    return _with_turns(passages, turns, text)


def with_speakers(passages: Sequence[Passage], text: str) -> tuple[Passage, ...]:
    """A reader's passages, with the turns that only the text shows."""
    if any(passage.speaker for passage in passages):
        return tuple(passages)
    return _with_turns(passages, find_turns(without_rows(text, passages)), text)


def _with_turns(passages: Sequence[Passage], turns: list[Turn], text: str) -> tuple[Passage, ...]:
    """A turn lasts to the next label or heading. In notes, it ends with its paragraph or item."""
    if not any(turn.speaker for turn in turns):
        return tuple(passages)
    given = {passage.start: passage for passage in passages}
    changes: dict[int, Turn | None] = {}
    if _are_notes(passages, turns, text):
        limits = [*(turn.label for turn in turns[1:]), len(text)]
        ends = map(_NOTE_END.search, repeat(text), (turn.start for turn in turns), limits)
        changes = {end.end(): None for end in ends if end}
    changes |= {turn.label: turn for turn in turns}
    merged = []
    passage = Passage(0)
    turn = None
    for start in sorted({*changes, *given}):
        before = passage
        passage = given.get(start, passage)
        is_headed = turn is not None and turn.start > turn.label
        turn = changes.get(start, turn if is_headed or passage.heading == before.heading else None)
        speaker, time = (turn.speaker, turn.time) if turn else (None, None)
        merged.append(passage._replace(start=start, speaker=speaker, time=time))
    return tuple(merged)


def _are_notes(passages: Sequence[Passage], turns: list[Turn], text: str) -> bool:
    """Whether the turns are single lines or items, or stand among headings or fields."""
    turns = list(dropwhile(lambda turn: not turn.speaker, turns))
    first = turns[0]
    last = turns[-1]
    among = [passage for passage in passages if first.label <= passage.start <= last.label]
    as_items_or_lines = (
        sum(passage.list_item for passage in among),
        sum(text[turn.label - 2 : turn.label] != "\n\n" for turn in turns[1:]),
    )
    has_fields = 10 * sum(not turn.speaker for turn in turns) > len(turns)
    has_sections = len({passage.heading for passage in among}) > 1
    is_inline = first.label == first.start
    return is_inline and (has_fields or has_sections or 2 * max(as_items_or_lines) > len(turns))


def row_spans(text: str, passages: Sequence[Passage]) -> list[tuple[int, int]]:
    """The start and end of each row of a table. A row is a paragraph of one line."""
    starts = [passage.start for passage in passages if passage.table_row]
    ends = (text.find("\n", start) for start in starts)
    return [(start, end if end > 0 else len(text)) for start, end in zip(starts, ends, strict=True)]


def without_rows(text: str, passages: Sequence[Passage]) -> str:
    """The text with the rows of tables blanked out, so that the rest keeps its offsets."""
    pieces = []
    kept_from = 0
    for start, end in row_spans(text, passages):
        pieces += [text[kept_from:start], " " * (end - start)]
        kept_from = end
    return "".join([*pieces, text[kept_from:]])


def _headings(text: str) -> Iterator[tuple[int, str]]:
    """Short lines that end no sentence, and have prose somewhere after them."""
    last_stop = max(map(text.rfind, ".!?。؟।"))
    for match in _LONE_LINE.finditer(f"\n\n{text}"):
        start = match.start(1) - 2
        line = match[1].strip()
        set_apart = bool(match[2]) or match[3].startswith("\n") or _ITEM.match(match[3] + " x")
        is_first = start == len(text) - len(text.lstrip()) if start < 100 else False
        # Without a blank line below it, a long line is only the start of a wrapped paragraph.
        if not set_apart and (len(line) > 50 or not match[3].strip().isupper()):
            continue
        if line.startswith((*QUOTED, '"', "“", "(", "[", "-", "==")) or match[3].strip().islower():
            continue
        if _reads_as_heading(line, is_first) and (match.end() <= last_stop or is_first):
            yield start, " ".join(line.lstrip("#").split())


def _reads_as_heading(line: str, is_first: bool) -> bool:
    if numbered := _NUMBERED.match(line):
        # "2. Open the gate" is an item of a list, and "12 Mills closed today." a sentence.
        surely = line[-1] != "." and not numbered[0].endswith(". ")
        capitals = all(
            word[0].isupper() for word in line[numbered.end() :].split() if len(word) > 3
        )
        return len(line.split()) <= (_LONGEST_HEADING if surely else _LONGEST_NUMBERED * capitals)
    if _ENDS_A_CLAUSE.search(line) or _ITEM.match(line) or line[0].islower():
        return False
    longest = _LONGEST_TITLE if is_first else _LONGEST_HEADING
    return len(line.split()) <= (4 if line[-1] == ":" else longest)


def _items(text: str, language: str) -> dict[int, int]:
    """The start and end of each list item."""
    if not _MAY_HOLD_ITEM.search(f"\n{text}"):
        return {}
    return {item.start: item.end for item in list_items(text, language)}
