"""Markdown to forward: a list of sentences, with their sources as footnotes."""

import re
from collections.abc import Sequence

from relis_gym.data.cluster import Cluster
from relis_gym.output.sharing import Sharing
from relis_gym.output.wording import Result, citation, support_phrase, uncited
from relis_gym.summary import ScoredSentence, Summary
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
    cluster = result.cluster if isinstance(result, Summary) else result[0].cluster
    sharing = sharing or Sharing.of(cluster)
    blocks = ["# Summary" if isinstance(result, Summary) else "# Briefing"]
    if cluster.query:
        blocks.append(f"Query: {escaped(cluster.query)}")
    cited: list[ScoredSentence] = []
    if isinstance(result, Summary):
        blocks.append(_bullets(result.sentences, cluster, first_number=1))
        cited += result.sentences
    else:
        for group in result:
            blocks.append(f"## {escaped(group.title)} ({group.size})")
            blocks.append(f"*{group.note}*" if group.note else "")
            blocks.append(_bullets(group.sentences, cluster, first_number=len(cited) + 1))
            blocks.append(escaped(uncited(group, sharing.name) or ""))
            cited += group.sentences
    if sharing.skipped:
        skipped = [f"- {escaped(f'{name}: {reason}')}" for name, reason in sharing.skipped]
        blocks += ["## Skipped files", "\n".join(skipped)]
    footnotes = [
        f"[^{number}]: {escaped(citation(sentence, cluster, sharing.name))}"
        for number, sentence in enumerate(cited, 1)
    ]
    return "\n\n".join(filter(None, [*blocks, "\n".join(footnotes)]))


def _bullets(sentences: Sequence[ScoredSentence], cluster: Cluster, first_number: int) -> str:
    lines = []
    for number, sentence in enumerate(sentences, first_number):
        count = support_phrase(sentence, cluster)
        beside = f" *({count})*" if count else ""
        lines.append(f"- {escaped(sentence.text)}[^{number}]{beside}")
    return "\n".join(lines)
