"""The summarisers that the tables compare, and how a reward and a summary are measured."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relis_gym.agents import AGENTS, Agent, make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.envs import ExtractiveSummCorpusEnv
from relis_gym.experiments.harness.experiment import ADDED
from relis_gym.experiments.harness.setup import Learnt, Setup, words_of
from relis_gym.experiments.harness.tables import Row
from relis_gym.mdp.reward import bind_reward
from relis_gym.mdp.rules import make_rules
from relis_gym.metrics.statistics import ndcg, spearman
from relis_gym.reward_models import RewardSpec, RougeReward, make_reward
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import Floats, Ints, z_scores
from relis_gym.support.errors import RelisError

DEFAULT = "Default"  # the shipped model
CONCEPTS = "Concepts, retrained"  # its method, trained on the other splits alone
CONCEPTS_NOTE = f"{CONCEPTS} is the method of concepts-v2 trained here, not the shipped model."
RANKING_METRICS = {"rho": ("ρ", 3), "ndcg": ("NDCG", 3)}
ROUGE_METRICS = {"rouge1": ("ROUGE-1", 2), "rouge2": ("ROUGE-2", 2)}


class Method(NamedTuple):
    """A row of a table."""

    reward: RewardSpec | Learnt = "js"  # under a cross-input agent it only orders the summary
    agent: str = "td"
    readable: bool = False
    settings: Mapping[str, Any] = {}  # of the agent
    taught_by: RewardSpec = "rouge"  # the reward on which a cross-input agent is trained
    episodes_per_cluster: int | None = None  # of that training, so that --limit shortens it
    neural: bool = False  # runs only with --neural
    one_seed: bool = False  # it has no randomness, or costs too much to repeat
    added: tuple[str, ...] = ()  # the `--reward` and `--agent` that it comes from

    def reward_for(
        self, setup: Setup, training: Sequence[Cluster], seed: int, models: Path | None
    ) -> RewardSpec:
        if isinstance(self.reward, Learnt):
            return self.reward.trained_on(training, seed, models)
        return RougeReward(wordnet=setup.wordnet) if self.reward == "rouge" else self.reward

    def agent_for(self, setup: Setup, training: Sequence[Cluster], seed: int) -> Agent:
        """A cross-input agent comes trained, unless it brought a policy of its own."""
        given = {"vectors": setup.word_vectors, "categories": setup.categories_file}
        takes = vars(make_agent(self.agent)) if self.agent in AGENTS else {}
        settings: dict[str, Any] = {name: value for name, value in given.items() if name in takes}
        if self.episodes_per_cluster:
            settings["episodes"] = self.episodes_per_cluster * len(training)
        agent = make_agent(self.agent, seed=seed, **settings, **self.settings)
        if agent.cross_input and not agent.policy:
            agent.fit(ExtractiveSummCorpusEnv(training, self.taught_by))
        return agent


def _neural(agent: str, **fields: Any) -> Method:
    return Method(agent=agent, neural=True, one_seed=True, **fields)


_FEATURES = Learnt("features")
_CONCEPTS = Learnt("concepts")
METHODS = {
    "Lead": Method("js", "lead", one_seed=True),
    "ICSI": Method("icsi", "exact", one_seed=True),
    "PriorSum": _neural("priorsum"),
    "TCSum⁻": _neural("tcsum-minus"),
    "SRSum": _neural("srsum"),
    "DeepTD": _neural("deep-td", episodes_per_cluster=225),
    "REAPER": Method("reaper", "linear-td"),
    "RELIS": Method(_FEATURES, "replay-td"),
    "features + linear-td": Method(_FEATURES, "linear-td"),
    "features + lstd": Method(_FEATURES, "lstd"),
    "features + neural-td": _neural("neural-td", reward=_FEATURES, settings={"episodes": 1000}),
    f"{CONCEPTS} + replay-td": Method(_CONCEPTS, "replay-td"),
    f"{CONCEPTS}, all sentences": Method(_CONCEPTS),
    CONCEPTS: Method(_CONCEPTS, readable=True),
    "Oracle (reads the references)": Method("rouge", "exact", one_seed=True),
}


def methods_named(setup: Setup, labels: Iterable[str]) -> dict[str, Method]:
    """Those of `METHODS` that this run has, then the rows of `--agent` and `--reward`."""
    chosen = {
        label: METHODS[label] for label in labels if setup.neural or not METHODS[label].neural
    }
    return with_added(setup, chosen)


def with_added(setup: Setup, methods: Mapping[str, Method]) -> dict[str, Method]:
    """Each added agent or reward takes its place in the `CONCEPTS` row, and then each pair does."""
    added = {}
    for reward, agent in product([None, *setup.rewards], [None, *setup.agents]):
        names = tuple(name for name in (reward, agent) if name is not None)
        if not names:
            continue
        label = " + ".join(names)
        if label in methods or label in added:
            raise RelisError(f"the table has a row called {label} already")
        if agent and make_agent(agent).cross_input:
            method = Method(agent=agent, taught_by=reward or "rouge")
        else:
            method = Method(reward or _CONCEPTS, agent or "td")
        added[label] = method._replace(readable=True, added=names)
    return {**methods, **added}


def method_cells(methods: Mapping[str, Method], splits: Sequence[str], seeds: range) -> list[Row]:
    """A cell for each method, seed and split."""
    return [
        {"method": label, "split": split, "seed": seed}
        | ({ADDED: list(method.added)} if method.added else {})
        for label, method in methods.items()
        for seed in (seeds[:1] if method.one_seed else seeds)
        for split in splits
    ]


def rouge_rows(
    setup: Setup,
    clusters: Iterable[Cluster],
    reward: RewardSpec,
    agent: Agent,
    readable: bool = False,
) -> Iterator[Row]:
    """The ROUGE of the agent's summary of each cluster."""
    for cluster in clusters:
        summary = summarize(cluster, reward=reward, agent=agent, readable=readable)
        yield {"cluster": cluster.id, **setup.rouge(summary.text, cluster)}


def ranked_pool(cluster: Cluster, rng: np.random.Generator) -> tuple[Cluster, Ints, Floats]:
    """The cluster with random summaries of its own budget, and their U*."""
    pool = random_pool(make_rules(cluster, words_of(cluster)), POOL_SIZE, rng)
    return cluster, pool, RougeReward().bind(cluster, words_of(cluster)).score(pool)


def ranking_rows(
    clusters: Iterable[Cluster], reward: RewardSpec, seed: int, *, points: int = 0
) -> Iterator[Row]:
    """How the reward ranks each cluster's random summaries, with some `points` to plot."""
    rng = np.random.default_rng([seed, 1])
    reward = make_reward(reward)
    for cluster in clusters:
        _, pool, truth = ranked_pool(cluster, rng)
        predicted = bind_reward(reward, cluster, words_of(cluster)).utilities(pool)
        row = {
            "cluster": cluster.id,
            "rho": spearman(predicted, truth),
            "ndcg": ndcg(predicted, truth),
        }
        if points:
            standard = [z_scores(values)[:points] for values in (predicted, truth)]
            row["points"] = np.round(standard, 2).T.tolist()
        yield row


def both_rows(
    setup: Setup, clusters: list[Cluster], reward: RewardSpec, method: Method, seed: int
) -> Iterator[Row]:
    """The ranking metrics of a reward, and the ROUGE of the method's agent under it."""
    agent = make_agent(method.agent, seed=seed, **method.settings)
    ranked = ranking_rows(clusters, reward, seed)
    scored = rouge_rows(setup, clusters, reward, agent, method.readable)
    return (a | b for a, b in zip(ranked, scored, strict=True))
