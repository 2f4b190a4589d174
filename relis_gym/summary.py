"""Documents in, summary out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from relis_gym.agents import Agent, as_agent, make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.support import sources_of, supporting_documents
from relis_gym.mdp.reading_order import reading_order, with_kept_placed, without_copies
from relis_gym.mdp.request import Request
from relis_gym.mdp.task import Task
from relis_gym.mdp.variety import one_per_theme
from relis_gym.ordering.arrangement import as_a_text
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.notices import warn_if_unread
from relis_gym.reward_models.registry import fixed_name
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.indices import checked_indices
from relis_gym.text.document import Sentence


@dataclass(frozen=True, slots=True)
class ScoredSentence(Sentence):
    """`score` is the reward of the sentence as a summary on its own.

    The fields from `page` on are None unless the document shows them.
    """

    index: int
    score: float
    page: int | None
    row: int | None
    heading: str | None = None
    speaker: str | None = None
    time: str | None = None  # in a recording, as HH:MM:SS
    date: str | None = None  # of the document, in ISO 8601
    # Only a chosen sentence has these: how many documents say much the same, its own among them,
    # out of how many, and their sources.
    support: int | None = field(default=None, compare=False)
    support_among: int | None = field(default=None, compare=False, repr=False)
    supported_by: tuple[str, ...] | None = field(default=None, compare=False, repr=False)

    def with_support(self, cluster: Cluster, documents: Ints, among: int) -> "ScoredSentence":
        sources = sources_of(map(cluster.documents.__getitem__, documents.tolist()))
        return replace(self, support=len(sources), support_among=among, supported_by=sources)

    def to_dict(self) -> dict[str, Any]:
        record = {field.name: getattr(self, field.name) for field in fields(self)}
        record["supported_by"] = self.supported_by and list(self.supported_by)
        return {name: value for name, value in record.items() if value is not None}


@dataclass(frozen=True, eq=False)
class Summary:
    """Sentences of a cluster, in reading order unless the reward prefers another."""

    indices: tuple[int, ...]
    task: Task = field(repr=False)
    agent: Agent | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "indices", tuple(self.task.rules.check_size(self.indices)))

    @classmethod
    def of(cls, task: Task, chosen: Iterable[int], agent: Agent | None = None) -> "Summary":
        """Drop repeated texts, and put the rest in reading order if that costs no reward."""
        listed = checked_indices(chosen, task.n_sentences, "the summary")
        return cls(tuple(reading_order(task, without_copies(task, listed))), task, agent)

    @property
    def cluster(self) -> Cluster:
        return self.task.cluster

    @property
    def text(self) -> str:
        return self.cluster.text(self.indices)

    @property
    def words(self) -> int:
        return int(self.cluster.lengths[list(self.indices)].sum())

    @cached_property
    def utility(self) -> float:
        return self.task.reward.score_one(self.indices)

    @cached_property
    def sentences(self) -> tuple[ScoredSentence, ...]:
        cluster, among = self.cluster, len(self.cluster.documents)
        return tuple(
            sentence.with_support(cluster, supporting_documents(cluster, sentence.index), among)
            for sentence in self.scored(self.indices)
        )

    @cached_property
    def all_sentences(self) -> tuple[ScoredSentence, ...]:
        """Every sentence of the cluster with its score, chosen or not."""
        chosen = {sentence.index: sentence for sentence in self.sentences}
        return tuple(chosen.get(s.index, s) for s in self.scored(range(self.task.n_sentences)))

    def to_dict(self, *, scores: bool = False) -> dict[str, Any]:
        """The JSON form. With `scores` it lists every sentence under `all_sentences`."""
        record = {
            "summary": self.text,
            "words": self.words,
            "utility": self.utility,
            "language": self.cluster.language,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
        }
        if (bound := getattr(self.agent, "bound", None)) is not None:
            record["bound"] = bound
        if scores:
            record["all_sentences"] = [sentence.to_dict() for sentence in self.all_sentences]
        return record

    def __str__(self) -> str:
        return self.text

    def scored(self, indices: Sequence[int]) -> tuple[ScoredSentence, ...]:
        scored = []
        for index, score in zip(indices, _scores(self.task, indices).tolist(), strict=True):
            s = self.cluster.sentences[index]
            document = self.cluster.documents[s.document]
            passage = document.passage_at(s.start)
            place = document.page_at(s.start), document.row
            context = passage.heading, passage.speaker, passage.time, document.date
            own = s.text, s.source, s.start, s.end, s.document
            scored.append(ScoredSentence(*own, index, score, *place, *context))
        return tuple(scored)


def _scores(task: Task, indices: Sequence[int]) -> Floats:
    return task.reward.utilities(np.array(indices, np.int32).reshape(-1, 1))


def solve(task: Task, agent: Agent) -> Summary:
    """The better of the agent's greedy summary and its best training episode."""
    if not agent.suits_any_task:
        agent.fit(task)
    rules, name = task.rules, f"the {agent.name} agent's summary"
    found = [agent.predict(task)]
    if agent.best_episode and not agent.suits_any_task:
        found.append(agent.best_episode)
    options = [rules.completed(summary) for summary in found if len(summary)]
    if not options:
        # The reward likes nothing better than silence, but a summary was asked for.
        options = task.extensions([]).tolist() or [rules.completed([])]
    best = rules.check(max(options, key=task.reward.score_one), name)
    return Summary.of(task, with_kept_placed(task, best), agent)


def as_cluster(documents: Cluster | Iterable[str] | str, language: str | None) -> Cluster:
    if not isinstance(documents, Cluster):
        return Cluster.from_texts(documents, language=language)
    if language not in {None, documents.language}:
        raise RelisError(
            f"the cluster was read as {documents.language}; set language when making it"
        )
    return documents


def summarize(
    documents: Cluster | Iterable[str] | str,
    *,
    reward: RewardSpec = "default",
    agent: Agent | Callable[[Task], Sequence[int]] | str = "td",
    seed: int = 0,
    language: str | None = None,
    request: Request | None = None,
    arrange: bool = True,
    **asked: Any,
) -> Summary:
    """Summarise texts or a cluster.

    `asked` are the fields of `Request`: `words` (100), `sentences`, `query`, `known`, `keep`,
    `drop` and `readable`, which is on unless a `request` is given. With the default reward, a
    readable summary may give up a little of it to read as a text, unless `arrange` is off.
    """
    cluster = as_cluster(documents, language)
    learner = make_agent(agent, seed=seed) if isinstance(agent, str) else as_agent(agent)
    task = Task.create(cluster, reward, request=request or Request(readable=True), **asked)
    if not _is_default(reward):
        if task.request.query or task.request.known:
            warn_if_unread(make_reward(reward), task.reward_name)
        return solve(task, learner)
    best = solve(one_per_theme(task), learner)
    if not (arrange and task.request.readable):
        return best
    episodes = getattr(learner, "episodes_played", None)
    return replace(best, indices=as_a_text(best.task, best.indices, episodes))


def _is_default(reward: RewardSpec) -> bool:
    """Any other reward is maximised as it is, with no care for themes or for how it reads."""
    if isinstance(reward, str):
        return fixed_name(reward) == fixed_name("default")
    return reward is make_reward("default")
