"""How Markdown was read when policies had formats 1 and 2, apart from the HTML within it."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from relis_gym.agents.stored.bibliography import count_entries, is_bibliography_heading
from relis_gym.text.document import Document, Passage

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n[\w\"-]+ *[:=].*?\n\1[ \t]*\n", re.S)
_NOTES = {
    1: re.compile(r"^\[\^[^\]\n]+\]:.*$|\[\^[^\]\n]+\]", re.M),
    2: re.compile(
        r"^\[\^[^\[\]\s]+\]:.*(?:\n+(?: {4}|\t).*|\n[^\s#\[].*)*|\[\^[^\[\]\s]+\]"
        r"|^(?:> *\[![A-Za-z]+\].*|:::.*)$",
        re.M,
    ),
}
_STRUCK_OUT = re.compile(r"~~[^~\n]+~~")
_SENTENCE_END = re.compile(r"[.!?。！？؟।…][\"”’»')\]]*$|[a-z]{3}[.!?] [A-Z]|。")


class _Block(NamedTuple):
    text: str
    heading: int  # its level, or 0
    list_item: bool


def markdown_of_format(version: int, markup: str, source: str) -> Document:
    """Its paragraphs, with a blank line between them."""
    markup = _NOTES[version].sub("", _FRONT_MATTER.sub("", markup.replace("\xa0", " ")))
    blocks = list(_blocks(version, markup if version == 1 else _STRUCK_OUT.sub("", markup)))
    title = blocks[0].text if blocks and blocks[0].heading else None
    text = ""
    heading = None
    passages = []
    for block in _outside_bibliographies(version, blocks):
        if block.heading:
            heading = block.text
        else:
            passages.append(Passage(len(text), heading, block.list_item))
            text += f"{block.text}\n\n"
    return Document(text.rstrip(), source, title=title, passages=tuple(passages))


def _blocks(version: int, markup: str) -> Iterator[_Block]:
    depth = 0  # in lists
    for opening, token in pairwise(MarkdownIt().enable(["table", "strikethrough"]).parse(markup)):
        depth += token.nesting * (token.tag == "li")
        text, linked = _text_and_links(token)
        heading = int(opening.tag[1]) if opening.type == "heading_open" else 0
        is_prose = version > 1 and bool(_SENTENCE_END.search(text)) and len(text.split()) >= 5
        if opening.type in {"td_open", "th_open"}:
            is_wordy = version > 1 and sum(map(str.isalpha, text[:200].split())) >= 8
            if not (is_prose or is_wordy):
                continue
        is_menu = 5 * linked >= 4 * len(text) and not (heading or is_prose)
        if text and not is_menu:
            yield _Block(text, heading, depth > 0)


def _text_and_links(inline: Token) -> tuple[str, int]:
    """The text, and how many of its characters are in links."""
    text = ""
    linked = 0
    for token in inline.children or ():
        if token.type in {"text", "code_inline"}:
            text += token.content
        elif token.tag == "br":
            text += " "
        elif token.tag == "a":
            linked -= token.nesting * len(text)
    return " ".join(text.split()), linked


def _outside_bibliographies(version: int, blocks: list[_Block]) -> Iterator[_Block]:
    place = 0
    while place < len(blocks):
        block = blocks[place]
        place += 1
        if not is_bibliography_heading(block.text) or (version > 1 and block.list_item):
            yield block
        elif version == 1:
            while place < len(blocks) and not 0 < blocks[place].heading <= (block.heading or 6):
                place += 1
        else:
            section = takewhile(lambda later: not later.heading, blocks[place:])
            place += count_entries(later.text for later in section)
            yield block._replace(heading=2)
