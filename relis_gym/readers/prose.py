"""What all formatted documents share: headings go, and so does the bibliography."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from relis_gym.text.bibliography import is_bibliography_heading


class Block(NamedTuple):
    text: str
    heading: int = 0  # its level from 1, or 0 for a paragraph
    page: int = 0
    continues: bool = False  # it is a further line of the paragraph before it


def prose(blocks: Iterable[Block]) -> Iterator[Block]:
    """The paragraphs outside any bibliography, with their white space collapsed."""
    skip_below = 0
    for block in blocks:
        text = " ".join(block.text.split())
        if is_bibliography_heading(text):
            skip_below = block.heading or 9
        elif block.heading:
            skip_below = 0 if block.heading <= skip_below else skip_below
        elif text and not skip_below:
            yield block._replace(text=text)


def prose_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(block.text for block in prose(blocks))
