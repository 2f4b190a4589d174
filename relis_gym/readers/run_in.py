"""Bold headings that open a paragraph, and have no full stop to part them from its sentence."""

import re
from typing import Any

from relis_gym.text.languages import stop_words
from relis_gym.text.sentences import opens_sentence

_HEADING = re.compile(r"\s*[A-Z\d][^.:!?]{0,80}[\w)]\s*")
_OPENING = re.compile(r"\s*(A|[A-Z][a-z]+)(?:[,'’]| (?![A-Z]))")


def is_run_in(bold: str, rest: str, *, is_habit: bool = False) -> bool:
    """Whether a sentence starts after `bold`. Only a habit of the text tells that from a name."""
    word = _OPENING.match(rest)
    if not (word and _HEADING.fullmatch(bold) and " " in bold[-1] + rest[0]):
        return False
    is_open = bold.split()[-1].lower() in stop_words("en")
    return not is_open and (is_habit or opens_sentence(word[1], "en"))


def part_run_in_headings(root: Any) -> None:
    """Make a paragraph of each in a tree of HTML."""
    leading = filter(_leads_paragraph, root.iter("b", "strong"))
    found = [(bold, bold.text_content(), bold.tail or "") for bold in leading]
    is_habit = sum(is_run_in(text, rest, is_habit=True) for _, text, rest in found) > 1
    for bold, text, rest in found:
        if is_run_in(text, rest, is_habit=is_habit):
            bold.tag = "div"


def _leads_paragraph(bold: Any) -> bool:
    parent = bold.getparent()
    is_first = bold.getprevious() is None and not (parent.text or "").strip()
    # A paragraph that is only a link would be left out as a menu.
    return is_first and parent.tag in {"p", "li"} and bold.find(".//a") is None
