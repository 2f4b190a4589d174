"""Documents in, summary out: read and split, score, search, show."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from relis_gym.agents import Agent, as_agent, make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.explanation import Explanation
from relis_gym.meaning.model_files import ModelUnavailable
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.questions.model import AnswersModel
from relis_gym.summarizing.ordering import with_kept_placed
from relis_gym.summarizing.summary import ALREADY_READ, NOTHING_ELSE, NOTHING_NEW, STAND_IN, Summary
from relis_gym.summarizing.themed import themed_summary
from relis_gym.support.errors import RelisError
from relis_gym.task import Task, warn_if_unread

logger = logging.getLogger(__name__)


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


def task_for_a_person(cluster: Cluster, reward: RewardSpec, **options: Any) -> Task:
    """`Task.create`, with `concepts-v2` in place of a default whose model is out of reach.

    Only the name "default" gives way: a reward that was made, or named by its version, never does.
    Nor does a question, since matching words would turn a refusal into an answer.
    """
    try:
        return Task.create(cluster, reward, **options)
    except ModelUnavailable as error:
        query = options.get("query") or getattr(options.get("request"), "query", None)
        if reward != "default" or query or cluster.query:
            raise
        logger.warning("%s", error)
        task = Task.create(cluster, AnswersModel(plain="concepts-v2"), **options)
        return replace(task, reward_name=STAND_IN)


def summarize_task(task: Task, agent: Agent, *, arrange: bool = True) -> Summary:
    """`solve`, with the care for themes and for how it reads that the task's reward asks for."""
    if not (task.reward.for_readers and task.request.readable):
        return solve(task, agent)
    return themed_summary(task, lambda narrowed: solve(narrowed, agent, as_text=arrange))


def solve(task: Task, agent: Agent, *, as_text: bool = False) -> Summary:
    """The agent's summary in reading order, with what the reward can say of it."""
    explanation = task.reward.explanation
    if agent.reads_text and explanation and explanation.shares:
        return _answer_as_read(task, agent, explanation)
    if not agent.suits_any_task:
        agent.fit(task)
    if task.reward.refuses and not len(task.rules.kept):
        return _refusal(task, agent)
    chosen = _search(task, agent)
    if not chosen:
        return Summary((), task, agent, answered=False)
    if why := _why_only_known(task, chosen):
        return Summary((), task, agent, why_empty=why)
    summary = Summary.of(task, with_kept_placed(task, chosen), agent, as_text=as_text)
    return _as_answer(summary, explanation) if explanation and task.cluster.query else summary


def _search(task: Task, agent: Agent) -> list[int]:
    """The better of the agent's greedy summary and its best training episode."""
    found = [agent.predict(task)]
    if agent.best_episode and not agent.suits_any_task:
        found.append(agent.best_episode)
    options = [task.rules.completed(summary) for summary in found if len(summary)]
    if not options and agent.reads_text and task.cluster.query:
        return []
    if not options:
        # The reward likes nothing better than silence, but a summary was asked for.
        options = task.extensions([]).tolist() or [task.rules.completed([])]
    best = max(options, key=task.reward.score_one)
    return task.rules.check(best, f"the {agent.name} agent's summary")


def _refusal(task: Task, agent: Agent) -> Summary:
    """The episode that terminates at once, and the reason for it."""
    explanation = task.reward.explanation
    if explanation is None:
        why = NOTHING_ELSE if task.cluster.known else None
        return Summary((), task, agent, answered=None if why else False, why_empty=why)
    known = ALREADY_READ if explanation.known_answer else NOTHING_NEW
    return Summary(
        (),
        task,
        agent,
        answered=False,
        confidence=explanation.confidence(()) if task.cluster.query else None,
        closest_indices=tuple(i for i in explanation.closest if i not in task.request.drop),
        why_empty=known if explanation.is_known else None,
        known_answer=explanation.known_answer,
    )


def _why_only_known(task: Task, summary: list[int]) -> str | None:
    """The rules admit known sentences if no other can be used, but those are no news."""
    mask = task.reward.mask
    if mask is None or not task.cluster.known or task.request.keep or task.cluster.query:
        return None
    if mask.eligible[summary].any():
        return None
    is_left = np.delete(mask.eligible, list(task.request.drop))
    return "What is new does not fit: raise the budget." if is_left.any() else NOTHING_ELSE


def _as_answer(summary: Summary, explanation: Explanation) -> Summary:
    """With its confidence. Other sentences cannot stand for an answer that does not fit."""
    task = summary.task
    answer = task.reward.leading
    if explanation.shares and not len(task.rules.kept) and not {*answer} & {*summary.indices}:
        words = task.cluster.lengths[list(answer)].sum()
        why = f"The answer has {words} words, and does not fit: raise the budget."
        return replace(summary, indices=(), answered=True, confidence=0.0, why_empty=why)
    return replace(summary, answered=True, confidence=explanation.confidence(summary.indices))


def _answer_as_read(task: Task, agent: Agent, explanation: Explanation) -> Summary:
    """The agent's choice among the reward's candidates. The reward's confidence is not of that."""
    rules = task.rules
    eligible = np.zeros_like(rules.eligible)
    eligible[[*explanation.shares, *task.reward.leading, *rules.kept]] = True
    task = replace(task, rules=rules._replace(eligible=eligible, needs=0 * rules.needs))
    if not len(task.rules.usable):
        return Summary((), task, agent, why_empty="No sentence that may answer fits the budget.")
    chosen = tuple(sorted(agent.fit(task).predict(task)))
    closest = () if chosen else explanation.closest
    return Summary(chosen, task, agent, answered=bool(chosen), closest_indices=closest)


def as_cluster(documents: Cluster | Iterable[str] | str, language: str | None) -> Cluster:
    """Texts as a cluster, or a cluster as it is."""
    if not isinstance(documents, Cluster):
        return Cluster.from_texts(documents, language=language)
    if language not in {None, documents.language}:
        raise RelisError(
            f"the cluster was read as {documents.language}; set language when making it"
        )
    return documents
