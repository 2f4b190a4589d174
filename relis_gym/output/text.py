"""For a terminal or a pipe: sentences, then their numbered sources."""

import sys
import textwrap
from collections.abc import Sequence
from shutil import get_terminal_size

from relis_gym.data.cluster import Cluster
from relis_gym.output.wording import (
    CLOSEST,
    Result,
    citation,
    heading,
    known_answer,
    parts_of,
    replaced,
    split_of,
    support_phrase,
    uncited,
)
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import ScoredSentence, Summary
from relis_gym.text.display import printable


def as_text(result: Result) -> str:
    """A summary or a briefing as plain text."""
    split = split_of(result)
    blocks = [_table(split.cells())] if split else []
    number = 1
    for summary in parts_of(result):
        blocks.append("\n".join(_lines(summary, number)))
        number += len(summary.sentences) + len(summary.closest)
    return "\n\n\n".join(blocks)


def wrapped(text: str, indent: str = "") -> str:
    """Lines that fit the terminal. A pipe gets each sentence on one line."""
    if not sys.stdout.isatty():
        return indent + text
    width = min(get_terminal_size().columns, 100)
    hanging = " " * len(indent)
    return textwrap.fill(
        text, width, initial_indent=indent, subsequent_indent=hanging, break_on_hyphens=False
    )


def _table(lines: list[list[str]]) -> str:
    """Two columns of words, and then counts."""
    columns = []
    for number, cells in enumerate(zip(*lines, strict=True)):
        shown = list(map(printable, cells))
        pad = str.ljust if number < 2 else str.rjust
        columns.append([pad(cell, max(map(len, shown))) for cell in shown])
    return "\n".join(map("  ".join, zip(*columns, strict=True)))


def _lines(summary: Summary, first_number: int) -> list[str]:
    lines = []
    if isinstance(summary, Group):
        title = printable(heading(summary))
        lines += [title, "=" * min(len(title), 80)]
    if summary.note:
        lines.append(f"({summary.note})" if summary.sentences else summary.note)
    if known := known_answer(summary):
        lines.append(wrapped(printable(known), indent="    "))
    if summary.sentences:
        lines += _cited(summary.sentences, summary.cluster, first_number)
    if summary.closest:
        number = first_number + len(summary.sentences)
        lines += ["", f"{CLOSEST}:", *_cited(summary.closest, summary.cluster, number)]
    if isinstance(summary, Group) and (others := uncited(summary)):
        lines.append(printable(others))
    return lines


def _cited(sentences: Sequence[ScoredSentence], cluster: Cluster, first_number: int) -> list[str]:
    lines = []
    sources = []
    for number, sentence in enumerate(sentences, first_number):
        # Among reviews the count is part of the news, so it stands beside the sentence.
        count = support_phrase(sentence, cluster) if sentence.row is not None else None
        beside = f" ({count})" if count else ""
        label = f"[{sentence.scope}] " if sentence.scope else ""
        lines.append(wrapped(f"{printable(label + sentence.text)} [{number}]{beside}"))
        if old := replaced(sentence):
            lines.append(wrapped(printable(old), indent="    "))
        sources.append(f"[{number}] {printable(citation(sentence, cluster))}")
    return [*lines, "", *sources]
