"""Markdown to forward: a list of sentences, with their sources as footnotes."""

import re
from collections.abc import Sequence

from relis_gym.data.cluster import Cluster
from relis_gym.output.wording import (
    CLOSEST,
    Result,
    Sharing,
    citation,
    heading,
    known_answer,
    parts_of,
    replaced,
    split_of,
    support_phrase,
    title_of,
    uncited,
)
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import ScoredSentence
from relis_gym.text.display import printable

# What CommonMark, GitHub or Pandoc would act on. Full stops and commas stay, for those who read
# the file unrendered.
_MARKUP = re.compile(
    r"""
    [\\`*_\[\]<>&|~$^{}\#@]
    | ^[-+=:%(]                    # opens a list, a rule or a definition
    | !$                           # would make an image of the footnote mark after it
    | :(?=[^\s\d]) | (?<=www)\.    # links and emoji
    | ==
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def escaped(text: str) -> str:
    """Markdown that renders as `text`, on one line."""
    safe = _MARKUP.sub(lambda found: "\\" + found[0], printable(text).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", safe)


def as_markdown(result: Result, sharing: Sharing | None = None) -> str:
    """A summary or a briefing as a Markdown document."""
    cluster = parts_of(result)[0].cluster
    sharing = sharing or Sharing.of(cluster)
    blocks = [f"# {title_of(result)}"]
    if cluster.query:
        blocks.append(f"Query: {escaped(cluster.query)}")
    if split := split_of(result):
        blocks.append(_table(split.cells()))
    cited: list[ScoredSentence] = []
    for summary in parts_of(result):
        if isinstance(summary, Group):
            blocks.append(f"## {escaped(heading(summary))}")
        blocks.append(f"*{summary.note}*" if summary.note else "")
        if known := known_answer(summary, sharing.name):
            blocks.append(f"> {escaped(known)}")
        blocks.append(_bullets(summary.sentences, cluster, sharing, len(cited) + 1))
        cited += summary.sentences
        if summary.closest:
            blocks += [f"{CLOSEST}:", _bullets(summary.closest, cluster, sharing, len(cited) + 1)]
            cited += summary.closest
        if isinstance(summary, Group):
            blocks.append(escaped(uncited(summary, sharing.name) or ""))
    if sharing.skipped:
        skipped = [f"- {escaped(f'{name}: {reason}')}" for name, reason in sharing.skipped]
        blocks += ["## Skipped files", "\n".join(skipped)]
    footnotes = [
        f"[^{number}]: {escaped(citation(sentence, cluster, sharing.name))}"
        for number, sentence in enumerate(cited, 1)
    ]
    return "\n\n".join(filter(None, [*blocks, "\n".join(footnotes)]))


def _table(lines: list[list[str]]) -> str:
    header, *body = (list(map(escaped, cells)) for cells in lines)
    rule = ["---", "---", *["--:"] * (len(header) - 2)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *body])


def _bullets(
    sentences: Sequence[ScoredSentence], cluster: Cluster, sharing: Sharing, first_number: int
) -> str:
    lines = []
    for number, sentence in enumerate(sentences, first_number):
        count = support_phrase(sentence, cluster)
        beside = f" *({count})*" if count else ""
        label = f"**\\[{escaped(sentence.scope)}\\]** " if sentence.scope else ""
        lines.append(f"- {label}{escaped(sentence.text)}[^{number}]{beside}")
        if old := replaced(sentence, sharing.name):
            lines.append(f"  - {escaped(old)}")
    return "\n".join(lines)
