"""One entry of a briefing."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import Part
from relis_gym.grouping.support import sources_of, supporting_documents
from relis_gym.summary import ScoredSentence, Summary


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
        searched = self._searched
        index = int(np.searchsorted(searched.sentences, sentence.index))
        found = searched.documents[supporting_documents(searched.cluster, index)]
        return sentence.with_support(self.cluster, found, len(searched.documents))
