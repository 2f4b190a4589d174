"""For a terminal or a pipe: sentences, then their numbered sources."""

import sys
import textwrap
from collections.abc import Sequence
from shutil import get_terminal_size

from relis_gym.data.cluster import Cluster
from relis_gym.group import Group
from relis_gym.output.wording import Result, citation, support_phrase, uncited
from relis_gym.summary import ScoredSentence, Summary
from relis_gym.text.display import printable


def as_text(result: Result) -> str:
    if isinstance(result, Summary):
        return "\n".join(_cited(result.sentences, result.cluster, first_number=1))
    blocks, number = [], 1
    for group in result:
        blocks.append("\n".join(_group_lines(group, number)))
        number += len(group.sentences)
    return "\n\n\n".join(blocks)


def wrapped(text: str, indent: str = "") -> str:
    """Lines that fit the terminal. A pipe gets each sentence on one line."""
    if not sys.stdout.isatty():
        return indent + text
    width, hanging = min(get_terminal_size().columns, 100), " " * len(indent)
    return textwrap.fill(
        text, width, initial_indent=indent, subsequent_indent=hanging, break_on_hyphens=False
    )


def _group_lines(group: Group, first_number: int) -> list[str]:
    heading = printable(f"{group.title} ({group.size})")
    lines = [heading, "=" * min(len(heading), 80)]
    if group.note:
        lines.append(f"({group.note})")
    if group.sentences:
        lines += _cited(group.sentences, group.cluster, first_number)
    if others := uncited(group):
        lines.append(printable(others))
    return lines


def _cited(sentences: Sequence[ScoredSentence], cluster: Cluster, first_number: int) -> list[str]:
    lines, sources = [], []
    for number, sentence in enumerate(sentences, first_number):
        # Among reviews the count is part of the news, so it stands beside the sentence.
        count = support_phrase(sentence, cluster) if sentence.row is not None else None
        beside = f" ({count})" if count else ""
        lines.append(wrapped(f"{printable(sentence.text)} [{number}]{beside}"))
        sources.append(f"[{number}] {printable(citation(sentence, cluster))}")
    return [*lines, "", *sources]
