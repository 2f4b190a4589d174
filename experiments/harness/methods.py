"""The summarisers that the paper's tables compare, and how a reward is measured."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from relis_gym.agents import Agent, make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.envs import ExtractiveSummCorpusEnv
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row
from relis_gym.metrics.correlation import ndcg, spearman
from relis_gym.reward_models import RewardSpec, RougeReward, make_reward
from relis_gym.reward_models.base import bind_reward
from relis_gym.summary import summarize
from relis_gym.support.arrays import z_scores
from relis_gym.training import MODELS, ranked_pools

DEFAULT = "Default"
RANKING_METRICS = {"rho": ("ρ", 3), "ndcg": ("NDCG", 3)}
ROUGE_METRICS = {"rouge1": ("ROUGE-1", 2), "rouge2": ("ROUGE-2", 2)}
NEURAL_TD_EPISODES = 1000
DEEP_TD_EPISODES = 20_000


class Method(NamedTuple):
    reward: str  # a built-in's name, or a kind of model to train
    agent: str
    readable: bool = False

    @property
    def neural(self) -> bool:
        return self.agent in {"priorsum", "deep-td", "neural-td"}

    @property
    def runs_once(self) -> bool:
        """It has no randomness, or costs too much to repeat."""
        return self.neural or self.agent in {"lead", "exact"}


METHODS = {
    "Lead": Method("js", "lead"),
    "ICSI": Method("icsi", "exact"),
    "PriorSum": Method("js", "priorsum"),
    "DeepTD": Method("js", "deep-td"),
    "REAPER": Method("reaper", "linear-td"),
    "RELIS": Method("features", "replay-td"),
    "features + linear-td": Method("features", "linear-td"),
    "features + lstd": Method("features", "lstd"),
    "features + neural-td": Method("features", "neural-td"),
    "concepts + replay-td": Method("concepts", "replay-td"),
    "Default, all sentences": Method("concepts", "td"),
    DEFAULT: Method("concepts", "td", readable=True),
    "Oracle (reads the references)": Method("rouge", "exact"),
}


def reward_for(setup: Setup, name: str, split: str, seed: int) -> RewardSpec:
    if name == "rouge":
        return RougeReward(wordnet=setup.wordnet)
    return setup.model(name, split, seed) if name in MODELS else name


def agent_for(setup: Setup, name: str, split: str, seed: int) -> Agent:
    """Cross-input agents come trained on the other splits, and ignore the test's reward."""
    if name not in {"priorsum", "deep-td"}:
        settings: dict[str, Any] = {"episodes": NEURAL_TD_EPISODES} if name == "neural-td" else {}
        return make_agent(name, seed=seed, **settings)
    ranks_sentences = name == "priorsum"  # by their ROUGE-2, as its authors do
    settings = (
        {"vectors": setup.word_vectors} if ranks_sentences else {"episodes": DEEP_TD_EPISODES}
    )
    truth = RougeReward(weights=(0.0, 1.0)) if ranks_sentences else RougeReward()
    env = ExtractiveSummCorpusEnv(setup.training(split), truth)
    return make_agent(name, seed=seed, **settings).fit(env)


def rouge_rows(
    setup: Setup,
    clusters: Iterable[Cluster],
    reward: RewardSpec,
    agent: Agent,
    readable: bool = False,
) -> Iterator[Row]:
    for cluster in clusters:
        summary = summarize(cluster, reward=reward, agent=agent, readable=readable)
        yield {"cluster": cluster.id, **setup.rouge(summary.text, cluster)}


def ranking_rows(
    clusters: Iterable[Cluster], reward: RewardSpec, seed: int, *, points: int = 0
) -> Iterator[Row]:
    """How the reward ranks each cluster's random summaries, with some `points` to plot."""
    for cluster, pool, truth in ranked_pools(clusters, 100, np.random.default_rng([seed, 1])):
        predicted = bind_reward(make_reward(reward), cluster, 100).score(pool)
        row = {
            "cluster": cluster.id,
            "rho": spearman(predicted, truth),
            "ndcg": ndcg(predicted, truth),
        }
        if points:
            z = [z_scores(values)[:points] for values in (predicted, truth)]
            row["points"] = np.round(z, 2).T.tolist()
        yield row


def both_rows(
    setup: Setup, clusters: list[Cluster], reward: RewardSpec, method: Method, seed: int
) -> Iterator[Row]:
    scored = rouge_rows(
        setup, clusters, reward, make_agent(method.agent, seed=seed), method.readable
    )
    return (a | b for a, b in zip(ranking_rows(clusters, reward, seed), scored, strict=True))
