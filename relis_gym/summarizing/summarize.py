"""Documents in, summary out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from relis_gym.agents import Agent, as_agent, make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.notices import warn_if_unread
from relis_gym.summarizing.ordering.reading_order import with_kept_placed
from relis_gym.summarizing.summary import Summary
from relis_gym.summarizing.themed import themed_summary
from relis_gym.support.errors import RelisError
from relis_gym.task import Task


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

    `asked` are the fields of `Request`: `words` (100), `sentences`, `query`, `known`, `encoder`,
    `keep`, `drop` and `readable`, which is on unless a `request` is given. A readable summary may
    give up a little of the default reward to read as a text, unless `arrange` is off.
    """
    cluster = as_cluster(documents, language)
    learner = make_agent(agent, seed=seed) if isinstance(agent, str) else as_agent(agent)
    task = Task.create(cluster, reward, request=request or Request(readable=True), **asked)
    if task.request.query or task.request.known:
        warn_if_unread(make_reward(reward), task.reward_name)
    return summarize_task(task, learner, arrange=arrange)


def summarize_task(task: Task, agent: Agent, *, arrange: bool = True) -> Summary:
    """`solve`, with the care for themes and for how it reads that the task's reward asks for."""
    if not (task.reward.for_readers and task.request.readable):
        return solve(task, agent)
    return themed_summary(task, lambda narrowed: solve(narrowed, agent, as_text=arrange))


def solve(task: Task, agent: Agent, *, as_text: bool = False) -> Summary:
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
    return Summary.of(task, with_kept_placed(task, best), agent, as_text=as_text)


def as_cluster(documents: Cluster | Iterable[str] | str, language: str | None) -> Cluster:
    if not isinstance(documents, Cluster):
        return Cluster.from_texts(documents, language=language)
    if language not in {None, documents.language}:
        raise RelisError(
            f"the cluster was read as {documents.language}; set language when making it"
        )
    return documents
