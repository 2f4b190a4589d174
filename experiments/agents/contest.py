"""The terms on which agents are compared: the same tasks, and as many reward evaluations."""

from dataclasses import fields
from functools import cache
from time import process_time
from typing import Any, NamedTuple

import numpy as np

from relis_gym.agents import Agent, make_agent
from relis_gym.agents.baselines import ExactAgent
from relis_gym.envs import ExtractiveSummEnv, OrderedSummEnv, PlantedSummEnv
from relis_gym.experiments.agents.embedding_rewards import MEASURES, EmbeddingReward
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row
from relis_gym.sampling import random_summaries
from relis_gym.task import Task

# The corpus environment poses the same tasks as the first, one after another.
EXTRACTIVE = "ExtractiveSumm"
ORDERED = "OrderedSumm"
PLANTED = "PlantedSumm"
ENVIRONMENTS = (EXTRACTIVE, ORDERED, PLANTED, *MEASURES)
SHIPPED = ("concepts-v2",)
NO_LEARNING = "td without learning"
WARM_ANNEAL = "anneal, warm start"
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    NO_LEARNING: ("td", {"step_up": 0, "step_down": 0}),
    WARM_ANNEAL: ("anneal", {"warm_start": True}),
}
SB3_AGENTS = ("maskable-ppo", "ppo", "a2c", "dqn")
LONG_SEARCHES = {"td": {"episodes": 20_000}, "anneal": {"evaluations": 10_000}}
_STEPS_PER_EPISODE = 6  # about; SB3 lays out its schedules in steps
_SEARCH_SEED = 1_000_003  # which no contestant has


class Arena(NamedTuple):
    task: Task
    random: float  # the mean utility of random summaries
    best: float  # the optimum if it is `proven`, and else the best that long searches found
    proven: bool


@cache
def arena(setup: Setup, environment: str, split: str, index: int) -> Arena:
    """`environment` is one of `ENVIRONMENTS`, or a reward to give the first."""
    if environment == PLANTED:
        task = PlantedSummEnv(instance=index).task
    elif environment == ORDERED:
        task = OrderedSummEnv(setup.splits[split][index]).task
    elif environment in MEASURES:
        cluster = setup.splits[split][index]
        task = Task.create(cluster, EmbeddingReward(environment, cluster))
    else:
        reward = SHIPPED[0] if environment == EXTRACTIVE else environment
        task = ExtractiveSummEnv(setup.splits[split][index], reward=reward).task
    drawn = random_summaries(task.rules, 1000, np.random.default_rng(_SEARCH_SEED))
    random = float(task.reward.utilities(drawn).mean())
    if task.reward.coverage_is_exact:
        return Arena(task, random, ExactAgent().fit(task).bound, proven=True)
    searches = [make_agent(name, seed=_SEARCH_SEED, **s) for name, s in LONG_SEARCHES.items()]
    best = max(float(agent.fit(task).learning_curve.max()) for agent in searches)
    return Arena(task, random, best, proven=False)


def contestant(method: str, evaluations: int, seed: int) -> Agent:
    """An agent that may have this many summaries scored, and is set to use them all."""
    name, settings = VARIANTS.get(method, (method, {}))
    wanted = {"evaluations": evaluations, "episodes": evaluations, "pool": evaluations}
    if name in SB3_AGENTS:
        wanted["steps"] = _STEPS_PER_EPISODE * evaluations
    known = {field.name for field in fields(make_agent(name))}
    budgets = {setting: value for setting, value in wanted.items() if setting in known}
    return make_agent(name, seed=seed, **settings, **budgets)


def greedy_episode(agent: Agent, task: Task) -> tuple[list[int], str]:
    """The summary, and how its episode ended. Only agents that ignore masks can end one badly."""
    if getattr(agent, "name", None) not in SB3_AGENTS:
        return agent.predict(task), "terminated"
    info = agent.play(task)  # type: ignore[attr-defined]
    return list(info["summary"]), info["ending"]


def compete(agent: Agent, task: Task) -> tuple[list[int], Row]:
    """The greedy summary after training, and what it earned and cost."""
    start = process_time()
    summary, ending = greedy_episode(agent.fit(task), task)
    seconds = process_time() - start
    policy = task.reward(summary) if ending == "terminated" else 0.0
    return summary, {
        "policy": policy,
        "best seen": float(agent.learning_curve.max(initial=policy)),
        "evaluations": agent.evaluations_used,
        "seconds": seconds,
        "penalised": ending != "terminated",
    }
