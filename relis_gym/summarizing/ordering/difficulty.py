"""How hard a summary's sentences are to follow, in units of one unexplained reference."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from relis_gym.reward_models.registry import shipped_path
from relis_gym.reward_models.relis.sentence_traits import opening_traits
from relis_gym.reward_models.stored import MODEL
from relis_gym.summarizing.ordering.mentions import Mentions, mentions
from relis_gym.summarizing.ordering.sources import Sources
from relis_gym.task import Task

# What it costs to open with a sentence that
_NOT_A_LEAD = 1.0  # comes from the middle of its document,
_OFF_TOPIC = 2.0  # earns no reward,
_LATEST = 0.4  # or is of the last date.
_TYPICAL_GAPS = 4  # between a summary's sentences, over which `quality` takes its means


class _QualityWeights(NamedTuple):
    by_name: dict[str, float]
    gap: float  # the cost of a sentence that shares no word with those before it


@cache
def _quality() -> _QualityWeights:
    """The weights alone: the reward would have a kernel compiled for a handful of sentences."""
    header, arrays = MODEL.load_arrays(shipped_path("quality"))
    by_name = dict(zip(header["columns"], arrays["weights"].tolist(), strict=True))
    return _QualityWeights(by_name, -by_name["sentences with nothing given"] / _TYPICAL_GAPS)


class Difficulty:
    """Reads a sentence only once it is asked about, so its time does not grow with the cluster."""

    def __init__(self, task: Task, sources: Sources) -> None:
        self._cluster, self._graph, self._sources = task.cluster, task.rules.conflicts, sources
        worth = task.coverage("ordering").gains_after([])
        self._worth = worth / (worth[task.rules.eligible].max(initial=0) or 1)
        self.mentions = cache(self._mentions)
        self.opening = cache(self._opening)
        self._stems = cache(self._content_stems)

    def unexplained(self, index: int, earlier: Sequence[int]) -> float:
        """The references of a sentence that the `earlier` ones do not explain."""
        own = self.mentions(index)
        total = 0.0 if index - 1 in earlier else own.leaning
        for need in own.needs:
            for other in earlier:
                if self.mentions(other).meets(need):
                    break
            else:
                total += need.weight
        return total

    def transition(self, index: int, earlier: Sequence[int]) -> float:
        """How abruptly a sentence starts the text, or continues it."""
        if not earlier:
            return self.opening(index)
        unlinked = all(map(self._stems(index).isdisjoint, map(self._stems, earlier)))
        return _quality().gap * unlinked

    def _opening(self, index: int) -> float:
        sentence = self._cluster.sentences[index]
        return (
            _NOT_A_LEAD * (not self._sources.is_lead[index])
            + _OFF_TOPIC * (1 - float(self._worth[index]))
            + _LATEST * self._sources.lateness[sentence.document]
            - sum(_quality().by_name[trait] for trait in opening_traits(sentence.text))
        )

    def _mentions(self, index: int) -> Mentions:
        if self._cluster.language != "en":
            return Mentions()
        sentence = self._cluster.sentences[index]
        document, is_lead = self._cluster.documents[sentence.document], self._sources.is_lead[index]
        return mentions(sentence.text, document.text, sentence.start, is_lead=is_lead)

    def _content_stems(self, index: int) -> frozenset[int]:
        start, end = self._graph.stem_start[index : index + 2]
        return frozenset(self._graph.stems[start:end].tolist())
