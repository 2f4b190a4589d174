"""What every format says, so that text, Markdown and the pages say it alike."""

import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import is_table, share_of
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import ScoredSentence, Summary
from relis_gym.support.storage import PathLike

Result = Summary | Sequence[Group]

CLOSEST = "Closest passages, which are not an answer"
RECOGNISED = "recognised text, perhaps not verbatim"
REPLACES = "Replaces"

_MOST_FILES = 5
_MOST_ROWS = 20
_MOST_COLUMNS = 12
_ROW = re.compile(r"(.*)[#&]row=(\d+)")
_NUMBER = re.compile(r": (-?\d+(?:\.\d+)?)(?:/\d+| \D.*)?$")  # as in "stars: 4" or "score: 4/5"


class Line(NamedTuple):
    title: str
    stance: str | None
    total: int
    counts: list[int]


class Split(NamedTuple):
    """How each theme divides over the values of a column."""

    columns: list[str]
    sizes: list[int]
    lines: list[Line]  # the largest theme first

    def cells(self) -> list[list[str]]:
        """As a table with a header, of the largest groups only."""
        header = ["Theme", "Stance", "All", *self.columns[:_MOST_COLUMNS]]
        lines = [*self.lines, Line("Rows", None, sum(self.sizes), self.sizes)]
        return [header] + [
            [title, stance or "", *(f"{count:,}" for count in [total, *counts[:_MOST_COLUMNS]])]
            for title, stance, total, counts in lines
        ]


def split_of(result: Result) -> Split | None:
    """Of a briefing by a column, if its rows have themes."""
    groups = column_groups(result)
    themes = [{theme.number: theme for theme in group.themes} for group in groups]
    lines = []
    for number, theme in sorted({n: t for own in themes for n, t in own.items()}.items()):
        counts = [len(own[number].rows) if number in own else 0 for own in themes]
        lines.append(Line(theme.title, theme.stance, sum(counts), counts))
    lines.sort(key=lambda line: -line.total)
    sizes = [len(group.documents) for group in groups]
    return Split([group.title for group in groups], sizes, lines) if lines else None


def heading(group: Group) -> str:
    """Such as "Cold showers (15 of 42 rows, against)"."""
    return f"{group.title} ({', '.join(filter(None, [group.size, group.stance]))})"


def title_of(result: Result) -> str:
    """What the result is, as the heading of a page or a file."""
    if not isinstance(result, Summary):
        briefing = "Themes" if is_table(result[0].cluster) else "Briefing"
        return "Minutes" if result[0].kind == "minutes" else briefing
    if result.answered is False:
        return "Nothing is new" if result.why_empty else "Not found"
    if result.answered and not result.why_empty:
        return "Possible answer" if result.note else "Answer"
    return "Summary"


def parts_of(result: Result) -> Sequence[Summary]:
    """In the order in which they are shown."""
    if isinstance(result, Summary):
        return [result]
    columns = sorted(column_groups(result), key=lambda group: group.answered is False)
    return columns + [group for group in result if group.kind != "column"]


def column_groups(result: Result) -> list[Group]:
    """The groups of a briefing by a column. The few steps of a scale, such as stars, rise."""

    def value(group: Group) -> float:
        found = _NUMBER.search(group.title)
        return float(found[1]) if found else math.inf

    groups = [] if isinstance(result, Summary) else [g for g in result if g.kind == "column"]
    return sorted(groups, key=value) if len(groups) <= _MOST_COLUMNS else groups


def support_phrase(sentence: ScoredSentence, cluster: Cluster) -> str | None:
    """Such as "13 of 98 rows", unless the sentence's own document is its only support."""
    if not sentence.support or not sentence.support_among or sentence.support < 2:
        return None
    return share_of(sentence.support, sentence.support_among, sentence.row is not None)


def support_verb(sentence: ScoredSentence) -> str:
    """What the other documents or rows are said to do with the sentence's point."""
    return "say the same" if sentence.row is None else "make this point"


def citation(sentence: ScoredSentence, cluster: Cluster, name: Callable[[str], str] = str) -> str:
    """Where the sentence stands, and who else says so."""
    place = f"{name(sentence.source)}, characters {sentence.start}-{sentence.end}"
    if sentence.recognised:
        place += f" ({RECOGNISED})"
    if phrase := support_phrase(sentence, cluster):
        others = listed(sentence.supported_by or (), name)
        return f"{place}; {phrase} {support_verb(sentence)}: {others}"
    return place


def replaced(sentence: ScoredSentence, name: Callable[[str], str] = str) -> str | None:
    """Such as "Replaces: Rent is 40 a week. (old.txt)", if it changes a known sentence."""
    old = sentence.replaces
    return f"{REPLACES}: {old.text} ({name(old.source)})" if old else None


def known_answer(summary: Summary, name: Callable[[str], str] = str) -> str | None:
    """Such as "Rent is 40 a week. (old.txt)", if only a known document answers."""
    known = summary.known_answer
    return f"{known.text} ({name(known.source)})" if known else None


def listed(sources: Sequence[str], name: Callable[[str], str] = str) -> str:
    """The first few sources, with the rows of one table under one name."""
    rows_of: dict[str, list[str]] = {}
    count = 0
    for source in sources[:_MOST_ROWS]:
        found = _ROW.fullmatch(source)
        file, row = found.groups() if found else (source, "")
        if file not in rows_of and len(rows_of) == _MOST_FILES:
            break
        rows_of.setdefault(file, []).append(row)
        count += 1
    shown = [
        f"{name(file)} row{'s' * (len(rows) > 1)} {', '.join(rows)}" if rows[0] else name(file)
        for file, rows in rows_of.items()
    ]
    more = f" and {len(sources) - count:,} more" if count < len(sources) else ""
    return ", ".join(shown) + more


def uncited(group: Group, name: Callable[[str], str] = str) -> str | None:
    """Names the group's files from which no sentence was taken, so that none goes unseen."""
    if group.kind == "minutes":  # each heading draws on the whole thread
        return None
    cited = {sentence.document for sentence in group.sentences}
    sources = [
        source
        for number, source in zip(group.documents, group.sources, strict=True)
        if number not in cited and group.cluster.documents[number].row is None
    ]
    if not sources:
        return None
    return f"{'Also in' if cited else 'In'} this group: {listed(sources, name)}"


# What output that is passed on says about files: short names, and which ones are missing.


class Sharing(NamedTuple):
    folder: str  # names are relative to it, so that they give away nothing above it
    skipped: tuple[tuple[str, str], ...]  # each file's name, and why it could not be read

    @classmethod
    def of(cls, cluster: Cluster, paths: Iterable[PathLike] = ()) -> "Sharing":
        """The folder is the deepest that holds all the files, and all `paths` that were given."""
        files = {document.source for document in cluster.documents} - {"stdin"}
        files |= {source for source, _ in cluster.skipped}
        folders = {os.path.dirname(_absolute(file)) for file in files}  # noqa: PTH120
        folders |= {_absolute(path) for path in paths if os.path.isdir(path)}  # noqa: PTH112
        try:
            sharing = cls(os.path.commonpath(list(folders)), ())
        except ValueError:  # no files, or files on several drives
            sharing = cls("", ())
        skipped = [
            (sharing.name(source), reason.replace(source, sharing.name(source)))
            for source, reason in cluster.skipped
        ]
        return sharing._replace(skipped=tuple(skipped))

    def name(self, source: str) -> str:
        """A document's or a sentence's source, with forward slashes on every system."""
        path = PurePath(_absolute(source))
        if self.folder and path.is_relative_to(self.folder) and source.split("#")[0] != "stdin":
            return path.relative_to(self.folder).as_posix()
        return path.name


def _absolute(path: PathLike) -> str:
    """Links stay as they are: a linked file is known by the name that it has in the folder."""
    return os.path.abspath(path)  # noqa: PTH100
