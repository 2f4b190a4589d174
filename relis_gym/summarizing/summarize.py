"""Documents in, summary out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from relis_gym.agents import Agent, as_agent, make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.reward import Verdict
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.summarizing.ordering import with_kept_placed
from relis_gym.summarizing.summary import ALREADY_READ, NOTHING_NEW, Summary, task_for_a_person
from relis_gym.summarizing.themed import themed_summary
from relis_gym.support.errors import RelisError
from relis_gym.task import Task, warn_if_unread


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
    task = task_for_a_person(cluster, reward, request=request or Request(readable=True), **asked)
    if task.request.query or task.request.known:
        warn_if_unread(make_reward(reward), task.reward_name)
    return summarize_task(task, learner, arrange=arrange)


def summarize_task(task: Task, agent: Agent, *, arrange: bool = True) -> Summary:
    """`solve`, with the care for themes and for how it reads that the task's reward asks for."""
    if not (task.reward.for_readers and task.request.readable):
        return solve(task, agent)
    return themed_summary(task, lambda narrowed: solve(narrowed, agent, as_text=arrange))


def solve(task: Task, agent: Agent, *, as_text: bool = False) -> Summary:
    """The agent's summary. If the reward has a verdict on the request, the summary states it."""
    if not agent.suits_any_task:
        agent.fit(task)
    verdict = task.reward.verdict
    if verdict is None:
        return _best_summary(task, agent, as_text)
    if agent.reads_text and verdict.shares:
        return _answer_as_read(task, agent, verdict)
    if not verdict.answered and not len(task.rules.kept):
        closest = tuple(index for index in verdict.closest if index not in task.request.drop)
        known = ALREADY_READ if verdict.known_answer else NOTHING_NEW
        chance = verdict.confidence(()) if task.cluster.query else None
        return Summary(
            (),
            task,
            agent,
            answered=False,
            confidence=chance,
            closest_indices=closest,
            why_empty=known if verdict.is_known else None,
            known_answer=verdict.known_answer,
        )
    summary = _best_summary(task, agent, as_text and not verdict.stops)
    if not task.cluster.query or summary.answered is False:
        return summary
    if verdict.stops and not len(task.rules.kept) and not {*verdict.answers} & {*summary.indices}:
        words = task.cluster.lengths[list(verdict.answers)].sum()
        why = f"The answer has {words} words, and does not fit: raise the budget."
        return Summary((), task, agent, answered=True, confidence=0.0, why_empty=why)
    indices = _answer_first(task, verdict, summary.indices)
    return replace(summary, indices=indices, answered=True, confidence=verdict.confidence(indices))


def _answer_as_read(task: Task, agent: Agent, verdict: Verdict) -> Summary:
    """The agent's choice among the reward's candidates. The reward's confidence is not of that."""
    rules = task.rules
    eligible = np.zeros_like(rules.eligible)
    eligible[[*verdict.shares, *verdict.answers, *rules.kept]] = True
    task = replace(task, rules=rules._replace(eligible=eligible, needs=0 * rules.needs))
    if not len(task.rules.usable):
        return Summary((), task, agent, why_empty="No sentence that may answer fits the budget.")
    chosen = tuple(sorted(agent.predict(task)))
    closest = () if chosen else verdict.closest
    return Summary(chosen, task, agent, answered=bool(chosen), closest_indices=closest)


def _answer_first(task: Task, verdict: Verdict, summary: tuple[int, ...]) -> tuple[int, ...]:
    """The answer leads, in its own order. The other sentences keep theirs."""
    if task.reward.ordered:  # then the order is the reward's to choose
        return summary
    places = {sentence: place for place, sentence in enumerate(verdict.answers)}

    def place(run: list[int]) -> int:
        return min(places.get(sentence, len(places)) for sentence in run)

    return tuple(chain(*sorted(task.rules.runs(summary), key=place)))


def _best_summary(task: Task, agent: Agent, as_text: bool) -> Summary:
    """The better of the agent's greedy summary and its best training episode."""
    rules = task.rules
    name = f"the {agent.name} agent's summary"
    found = [agent.predict(task)]
    if agent.best_episode and not agent.suits_any_task:
        found.append(agent.best_episode)
    options = [rules.completed(summary) for summary in found if len(summary)]
    if not options and agent.reads_text and task.cluster.query:
        return Summary((), task, agent, answered=False)
    if not options:
        # The reward likes nothing better than silence, but a summary was asked for.
        options = task.extensions([]).tolist() or [rules.completed([])]
    best = rules.check(max(options, key=task.reward.score_one), name)
    if why := _why_only_known(task, best):
        return Summary((), task, agent, why_empty=why)
    return Summary.of(task, with_kept_placed(task, best), agent, as_text=as_text)


def _why_only_known(task: Task, summary: list[int]) -> str | None:
    """The rules admit known sentences if no other can be used, but those are no news."""
    advice = task.reward.advice
    request = task.request
    if not (advice and task.cluster.known) or request.keep or not advice.barred[summary].all():
        return None
    is_left = ~np.delete(advice.barred, list(request.drop))
    return (
        "What is new does not fit: raise the budget." if is_left.any() else "Nothing else is new."
    )


def as_cluster(documents: Cluster | Iterable[str] | str, language: str | None) -> Cluster:
    if not isinstance(documents, Cluster):
        return Cluster.from_texts(documents, language=language)
    if language not in {None, documents.language}:
        raise RelisError(
            f"the cluster was read as {documents.language}; set language when making it"
        )
    return documents
