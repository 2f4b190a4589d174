"""Themes as bars, complaints apart from praise, and the rows that each bar counts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.themes import Theme
from relis_gym.output.wording import Result, column_groups
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import Summary

_SIDES = {"against": "Complaints", "for": "Praise", None: "Neither for nor against"}
_COLOURS = 6  # the last stands for all further values of a column


class Bar(NamedTuple):
    title: str
    stance: str | None
    rows: Sequence[int]  # documents
    among: int
    quotes: Group | None = None
    parts: Sequence[int] = ()  # how many of the rows have each value of the column


class Chart(NamedTuple):
    bars: list[Bar]  # the themes, the largest first
    rest: list[Bar]  # rows in no theme
    values: list[str]  # of the column that the rows are split by

    @property
    def sections(self) -> list[tuple[str, str, list[tuple[int, Bar]]]]:
        """Each one's heading and kind, and its bars with their numbers."""
        numbered = list(enumerate(self.bars + self.rest))
        themes, rest = numbered[: len(self.bars)], numbered[len(self.bars) :]
        sides = _SIDES if any(bar.stance for bar in self.bars) else {None: "Themes"}
        sections = [
            (heading, stance or "neither", [pair for pair in themes if pair[1].stance == stance])
            for stance, heading in sides.items()
        ]
        return [section for section in [*sections, ("In no theme", "rest", rest)] if section[2]]

    @property
    def longest(self) -> int:
        return max(len(bar.rows) for bar in self.bars + self.rest)

    @property
    def coloured(self) -> list[int]:
        """The values that have a colour of their own, which are the commonest."""
        sizes = [sum(parts) for parts in zip(*(bar.parts for bar in self.bars), strict=True)]
        ranked = sorted(range(len(sizes)), key=lambda at: -sizes[at])
        return sorted(ranked if len(ranked) <= _COLOURS else ranked[: _COLOURS - 1])

    @property
    def legend(self) -> list[str]:
        other = ["Any other"] if len(self.values) > _COLOURS else []
        return [self.values[at] for at in self.coloured] + other

    def stack(self, bar: Bar) -> list[int]:
        """The bar's parts for the coloured values, and then for any other."""
        own = [bar.parts[at] for at in self.coloured]
        return [*own, sum(bar.parts) - sum(own)]

    def holds(self, group: Group) -> bool:
        return any(bar.quotes is group for bar in self.bars + self.rest)


def chart_of(result: Result) -> Chart | None:
    if isinstance(result, Summary):
        chart = _of_summary(result)
    elif groups := column_groups(result):
        chart = _split(groups)
    else:
        chart = _of_groups(result)
    return chart if chart.bars else None


def _bar(theme: Theme, quotes: Group | None = None) -> Bar:
    return Bar(theme.title, theme.stance, theme.rows.tolist(), theme.among, quotes)


def _of_summary(summary: Summary) -> Chart:
    """With a question, only the themes that its answer quotes."""
    themes = summary.themes
    if summary.cluster.query:
        themes = tuple(t for t in themes if set(t.sentences.tolist()) & set(summary.indices))
    return Chart(list(map(_bar, themes)), [], [])


def _of_groups(groups: Sequence[Group]) -> Chart:
    bars = [_bar(group.themes[0], group) for group in groups if group.kind == "theme"]
    rest = [
        Bar(group.title, None, group.documents, bars[0].among, group)
        for group in groups
        if bars and group.kind in ("other", "non-answers") and _are_rows(group)
    ]
    return Chart(bars, rest, [])


def _are_rows(group: Group) -> bool:
    return group.cluster.documents[group.documents[0]].row is not None


def _split(groups: Sequence[Group]) -> Chart:
    by_number: dict[int, dict[int, Theme]] = defaultdict(dict)
    for place, group in enumerate(groups):
        for theme in group.themes:
            by_number[theme.number][place] = theme
    documents = [group.cluster.documents[number] for group in groups for number in group.documents]
    among = sum(document.row is not None for document in documents) or len(documents)
    bars = []
    for _, themes in sorted(by_number.items()):
        rows = [row for theme in themes.values() for row in theme.rows.tolist()]
        parts = [len(themes[at].rows) if at in themes else 0 for at in range(len(groups))]
        bars.append(_bar(next(iter(themes.values())))._replace(rows=rows, among=among, parts=parts))
    bars.sort(key=lambda bar: -len(bar.rows))
    return Chart(bars, [], [group.title for group in groups])


def columns_of(cluster: Cluster, rows: Sequence[int]) -> list[str]:
    cells = (cluster.documents[row].cells for row in rows)
    return list(dict.fromkeys(name for own in cells for name, _ in own))
