"""The terms on which agents are compared: the same tasks, and as many reward evaluations."""

from dataclasses import fields, replace
from functools import cache
from time import process_time
from typing import Any, NamedTuple

import numpy as np

from relis_gym.agents import Agent, make_agent
from relis_gym.agents.baselines import ExactAgent
from relis_gym.agents.exploration import PROBES
from relis_gym.envs import ExtractiveSummEnv, OrderedSummEnv, PlantedSummEnv
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row
from relis_gym.reward_models import BoundReward, Coverage
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import Floats, Ints
from relis_gym.task import Task

# The corpus environment poses the same tasks as the first, one after another.
EXTRACTIVE, ORDERED, PLANTED = "ExtractiveSumm", "OrderedSumm", "PlantedSumm"
NO_LEARNING = "td without learning"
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
    """`environment` is one of the three above, or a reward to give the first."""
    if environment == PLANTED:
        task = PlantedSummEnv(instance=index).task
    elif environment == ORDERED:
        task = OrderedSummEnv(setup.splits[split][index]).task
    else:
        reward: dict[str, Any] = {} if environment == EXTRACTIVE else {"reward": environment}
        task = ExtractiveSummEnv(setup.splits[split][index], **reward).task
    drawn = random_summaries(task.rules, 1000, np.random.default_rng(_SEARCH_SEED))
    random = float(task.reward.utilities(drawn).mean())
    if task.reward.coverage_is_exact:
        return Arena(task, random, ExactAgent().fit(task).bound, proven=True)
    searches = [make_agent(name, seed=_SEARCH_SEED, **s) for name, s in LONG_SEARCHES.items()]
    best = max(float(agent.fit(task).learning_curve.max()) for agent in searches)
    return Arena(task, random, best, proven=False)


def contestant(method: str, task: Task, evaluations: int, seed: int) -> Agent:
    """An agent that will score about this many summaries, if it has a setting for that."""
    name = "td" if method == NO_LEARNING else method
    settings: dict[str, float] = {"step_up": 0, "step_down": 0} if method == NO_LEARNING else {}
    before_episodes = PROBES if name == "linear-td" else 0
    if name == "td" and not task.reward.coverage_is_exact:
        before_episodes = PROBES + len(task.rules.usable)
    wanted = {"evaluations": evaluations, "episodes": max(evaluations - before_episodes, 1)}
    if name in SB3_AGENTS:
        wanted["steps"] = _STEPS_PER_EPISODE * evaluations
    wanted["pool"] = evaluations
    known = {field.name for field in fields(make_agent(name))}
    settings |= {setting: value for setting, value in wanted.items() if setting in known}
    return make_agent(name, seed=seed, **settings)


def greedy_episode(agent: Agent, task: Task) -> tuple[list[int], str]:
    """The summary, and how its episode ended. Only agents that ignore masks can end one badly."""
    if getattr(agent, "name", None) not in SB3_AGENTS:
        return agent.predict(task), "terminated"
    info = agent.play(task)  # type: ignore[attr-defined]
    return list(info["summary"]), info["ending"]


def compete(agent: Agent, task: Task) -> tuple[list[int], Row]:
    """The greedy summary after training, and what it earned and cost."""
    counted = _Counted(task.reward)
    watched, start = replace(task, reward=counted), process_time()
    summary, ending = greedy_episode(agent.fit(watched), watched)
    seconds = process_time() - start
    policy = task.reward(summary) if ending == "terminated" else 0.0
    return summary, {
        "policy": policy,
        "best seen": float(agent.learning_curve.max(initial=policy)),
        # An episode that adds up its gains from the table is an evaluation too.
        "evaluations": max(counted.evaluations, len(agent.learning_curve)),
        "seconds": seconds,
        "penalised": ending != "terminated",
    }


class _Counted(BoundReward):
    def __init__(self, reward: BoundReward) -> None:
        self._reward, self.evaluations = reward, 0
        self.n_sentences, self.ordered = reward.n_sentences, reward.ordered
        self.coverage_is_exact = reward.coverage_is_exact

    def score(self, summaries: Ints) -> Floats:
        self.evaluations += len(summaries)
        return self._reward.score(summaries)

    @property
    def coverage(self) -> Coverage | None:
        return self._reward.coverage
