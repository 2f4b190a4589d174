"""One entry of a briefing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import Part
from relis_gym.grouping.themes import Theme, find_themes
from relis_gym.summarizing.context import Support, sources_of, support_of
from relis_gym.summarizing.summary import Summary, without_nones
from relis_gym.support.arrays import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Group(Summary):
    """A titled summary of some documents. Sentences and documents keep the cluster's numbers.

    Its `task` is that of `summary`, and None if nothing in the group could be summarised.
    """

    title: str
    size: str  # such as "13 of 98 rows"
    stance: str | None = None  # "for" or "against", where its rows take a side
    kind: str = "topic"  # or theme, document, column, minutes, other or non-answers
    summary: Summary | None = field(repr=False)  # of the group as a cluster of its own
    _whole: Cluster = field(repr=False)
    _part: Part = field(repr=False)
    _searched: Part = field(repr=False)  # where support is looked for
    _theme: Theme | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        """`summary` was checked against the task, in the task's own numbers."""

    @classmethod
    def made(
        cls,
        title: str,
        size: str,
        why_empty: str | None,
        summary: Summary | None,
        whole: Cluster,
        part: Part,
        searched: Part,
        kind: str = "topic",
        theme: Theme | None = None,
    ) -> "Group":
        """A group from the summary of `part`, renumbered for the `whole` cluster."""
        own: dict[str, Any] = {"indices": (), "task": None}
        if summary:
            own = {name: getattr(summary, name) for name in _TAKEN_OVER}
            for name in ("indices", "closest_indices"):
                own[name] = tuple(part.sentences[list(getattr(summary, name))].tolist())
        return cls(
            **own,
            why_empty=why_empty or (summary.why_empty if summary else None),
            title=title,
            size=size,
            stance=theme.stance if theme else None,
            kind=kind,
            _theme=theme,
            summary=summary,
            _whole=whole,
            _part=part,
            _searched=searched,
        )

    @property
    def cluster(self) -> Cluster:
        return self._whole

    @property
    def documents(self) -> tuple[int, ...]:
        """The indices of its documents."""
        return tuple(self._part.documents.tolist())

    @property
    def sources(self) -> tuple[str, ...]:
        """The source of each of its documents."""
        return sources_of(self._part.cluster.documents)

    @property
    def themes(self) -> tuple[Theme, ...]:
        """Its own theme if it is one, and else the themes that its rows bring up."""
        if self._theme:
            return (self._theme.within(self._searched),)
        return tuple(theme.within(self._part) for theme in find_themes(self._part.cluster).themes)

    @property
    def non_answers(self) -> tuple[int, ...]:
        return tuple(self._part.documents[find_themes(self._part.cluster).non_answers].tolist())

    @cached_property
    def utility(self) -> float:
        return self.summary.utility if self.summary else 0.0

    def to_dict(self, *, scores: bool = False) -> dict[str, Any]:
        """The JSON form of a summary, with `title`, `kind`, `sources` and any `stance`."""
        own: dict[str, Any] = {
            "kind": self.kind,
            "sources": list(self.sources),
            "stance": self.stance,
        }
        if self.kind == "column" and self.themes:
            own["themes"] = [theme.to_dict() for theme in self.themes]
        return {"title": self.title, **super().to_dict(scores=scores), **without_nones(own)}

    def __str__(self) -> str:
        return f"{self.title} ({self.size})\n{super().__str__()}"

    def _own_indices(self) -> Sequence[int]:
        return self.summary.indices if self.summary else ()

    def _candidates(self) -> Sequence[int]:
        return self._part.sentences.tolist() if self.summary else []

    def _scores(self, indices: Sequence[int]) -> Floats:
        return super()._scores(np.searchsorted(self._part.sentences, indices).tolist())

    def _support(self, index: int) -> Support | None:
        searched = self._searched
        found = support_of(searched.cluster, int(np.searchsorted(searched.sentences, index)))
        return found and found._replace(sentences=searched.sentences[found.sentences])


_TAKEN_OVER = ("task", "agent", "answered", "confidence", "known_answer")
