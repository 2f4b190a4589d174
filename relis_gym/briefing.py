"""Documents in, one titled summary per topic, file or value of a column out."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from relis_gym.agents import Agent
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.columns import Where, matching
from relis_gym.grouping.counting import share_of
from relis_gym.grouping.divisions import divide
from relis_gym.grouping.parts import Part
from relis_gym.grouping.representatives import off_theme
from relis_gym.grouping.support import sources_of, supporting_documents
from relis_gym.mdp.request import Request
from relis_gym.reward_models import RewardSpec
from relis_gym.summary import ScoredSentence, Summary, as_cluster, summarize
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.indices import checked_indices

UNMATCHED = "Nothing here matches the query, so this summary is a general one."


@dataclass(frozen=True, eq=False)
class Group:
    """A titled summary of some documents. Sentences and documents keep the cluster's numbers."""

    title: str
    size: str  # such as "13 of 98 rows"
    note: str | None  # why the summary is empty, or does not answer the query
    summary: Summary | None = field(repr=False)  # of the group as a cluster of its own
    cluster: Cluster = field(repr=False)
    _part: Part = field(repr=False)
    _searched: Part = field(repr=False)  # where support is looked for
    _counted: Part = field(repr=False)  # and the documents of it that count

    @property
    def documents(self) -> tuple[int, ...]:
        return tuple(self._part.documents.tolist())

    @property
    def sources(self) -> tuple[str, ...]:
        return sources_of(self._part.cluster.documents)

    @property
    def indices(self) -> tuple[int, ...]:
        own = self.summary.indices if self.summary else ()
        return tuple(self._part.sentences[list(own)].tolist())

    @property
    def text(self) -> str:
        return self.cluster.text(self.indices)

    @property
    def words(self) -> int:
        return self.summary.words if self.summary else 0

    @property
    def utility(self) -> float:
        return self.summary.utility if self.summary else 0.0

    @cached_property
    def sentences(self) -> tuple[ScoredSentence, ...]:
        scored = self.summary.scored(self.summary.indices) if self.summary else ()
        return tuple(self._supported(self._renumbered(sentence)) for sentence in scored)

    @cached_property
    def all_sentences(self) -> tuple[ScoredSentence, ...]:
        """Every sentence of the group with its score, chosen or not."""
        chosen = {sentence.index: sentence for sentence in self.sentences}
        scored = self.summary.scored(range(len(self._part.sentences))) if self.summary else ()
        return tuple(chosen.get(s.index, s) for s in map(self._renumbered, scored))

    def to_dict(self, *, scores: bool = False) -> dict[str, Any]:
        """The JSON form of a summary, with `title`, `sources` and any `note`."""
        record = {
            "title": self.title,
            "summary": self.text,
            "words": self.words,
            "utility": self.utility,
            "language": self.cluster.language,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
            "sources": list(self.sources),
            "note": self.note,
            "bound": getattr(self.summary and self.summary.agent, "bound", None),
            "all_sentences": [s.to_dict() for s in self.all_sentences] if scores else None,
        }
        return {name: value for name, value in record.items() if value is not None}

    def __str__(self) -> str:
        return f"{self.title} ({self.size})\n{self.text or self.note}"

    def _renumbered(self, sentence: ScoredSentence) -> ScoredSentence:
        index, document = (
            self._part.sentences[sentence.index],
            self._part.documents[sentence.document],
        )
        return replace(sentence, index=int(index), document=int(document))

    def _supported(self, sentence: ScoredSentence) -> ScoredSentence:
        searched, counted = self._searched, self._counted.documents
        index = int(np.searchsorted(searched.sentences, sentence.index))
        found = searched.documents[supporting_documents(searched.cluster, index)]
        return sentence.with_support(self.cluster, found[np.isin(found, counted)], len(counted))


def brief(
    documents: Cluster | Iterable[str] | str,
    *,
    by: str = "topic",
    where: Where | None = None,
    reward: RewardSpec = "default",
    agent: Agent | str = "td",
    seed: int = 0,
    language: str | None = None,
    request: Request | None = None,
    **asked: Any,
) -> list[Group]:
    """Summarise each topic, each document, or the rows with each value of the column `by`.

    `where` chooses rows, as `{"stars": [1, 2]}` does. The other options are those of `summarize`:
    each group has the whole budget, and `keep` and `drop` count sentences in the whole cluster.
    """
    request = (request or Request(readable=True)).but(**asked)
    cluster = request.put_to(as_cluster(documents, language))
    for name in ("keep", "drop"):
        checked_indices(getattr(request, name), len(cluster.sentences), name)
    chosen = Part.of(cluster, np.flatnonzero(matching(cluster, where)))
    if left_out := np.setdiff1d(request.keep, chosen.sentences).tolist():
        raise RelisError(f"sentence {left_out[0]} is in keep, but the filter leaves its row out")

    asides = chosen.sentences[off_theme(chosen.cluster)] if by == "topic" else None
    groups = []
    for title, members in divide(chosen.cluster, by):
        part = Part.of(chosen.cluster, members).within(chosen)
        keep, drop = part.own_indices(request.keep), part.own_indices(request.drop)
        own = request.but(keep=keep, drop=drop)
        if asides is not None and not cluster.query:
            own = _on_theme(own, part, asides)
        summary, note = _summarize_part(title, part, own, reward, copy(agent), seed)
        size = share_of(len(members), len(chosen.documents), chosen.cluster)
        # A file is supported by the other files, and any other group from within.
        searched = chosen if by in ("topic", "document") else part
        counted = chosen if by == "document" else part
        groups.append(Group(title, size, note, summary, cluster, part, searched, counted))
    if not any(group.summary for group in groups):
        raise RelisError(
            _why_empty(chosen.cluster, request.but(drop=chosen.own_indices(request.drop)))
        )
    return sorted(groups, key=lambda group: group.note == UNMATCHED)


def _on_theme(request: Request, part: Part, asides: Ints) -> Request:
    """Drop what a theme's rows say of other things, unless nothing would be left."""
    drop = {*request.drop, *part.own_indices(asides)} - set(request.keep)
    narrowed = request.but(drop=sorted(drop))
    return request if _why_empty(part.cluster, narrowed) else narrowed


def _summarize_part(
    title: str, part: Part, request: Request, reward: RewardSpec, agent: Agent | str, seed: int
) -> tuple[Summary | None, str | None]:
    cluster, note = part.cluster, None
    if cause := _why_empty(cluster, request):
        return None, f"{cause[0].upper()}{cause[1:]}."
    if cluster.query and not _matches_query(cluster):
        cluster, request = cluster.asked(known=cluster.known), request.but(query=None)
        note = UNMATCHED
    try:
        return summarize(cluster, reward=reward, agent=agent, seed=seed, request=request), note
    except RelisError as error:
        if not request.keep:
            raise
        raise RelisError(f"in the group {title!r}, {error}") from error


def _why_empty(cluster: Cluster, request: Request) -> str | None:
    if not cluster.sentences:
        return "there are no sentences to summarise"
    lengths = np.delete(cluster.lengths, list(request.drop))
    if not len(lengths):
        return "every sentence is dropped"
    words = request.words_for(cluster)
    if lengths.min() > words and not (request.sentences or request.keep):
        return f"nothing fits in {words} words: the shortest sentence has {lengths.min()} words"
    return None


def _matches_query(cluster: Cluster) -> bool:
    ngrams = cluster.ngrams
    return bool(ngrams.count_in(cluster.query or "")[ngrams.has_content].any())
