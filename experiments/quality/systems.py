"""The rows of the tables by corpus: a concepts model, its controls and its ablations."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.setup import Setup, words_of
from relis_gym.experiments.harness.tables import (
    Row,
    Table,
    count_clusters,
    distinct,
    mean,
    paired_p,
    select,
)
from relis_gym.experiments.quality import baselines
from relis_gym.reward_models import RewardSpec
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import Floats
from relis_gym.text.document import Passage
from relis_gym.text.readability import names_numbered_part

_SIGNIFICANT = 0.05


class System(NamedTuple):
    summarise: Callable[[Cluster], str]
    applies: Callable[[Cluster], object] = lambda cluster: True  # to a corpus, if to any cluster


def by_reward(reward: RewardSpec, seed: int = 0, agent: str = "td", **options: Any) -> System:
    return System(lambda c: summarize(c, reward=reward, agent=agent, seed=seed, **options).text)


def _by_scores(score: Callable[[Cluster], Floats], cluster: Cluster) -> str:
    return baselines.best_first(cluster, score(cluster), words_of(cluster))


BASELINES = {
    "Opening": System(partial(_by_scores, baselines.opening)),
    "Random": System(partial(_by_scores, baselines.at_random)),
    "LexRank": System(partial(_by_scores, baselines.lexrank)),
    "BM25": System(partial(_by_scores, baselines.bm25), lambda cluster: cluster.query),
}


def _without_structure(cluster: Cluster) -> Cluster:
    bare: dict[str, Any] = {"title": None, "date": None, "passages": (Passage(0),)}
    return replace(cluster, documents=tuple(replace(d, **bare) for d in cluster.documents))


def ablations(reward: RewardSpec, seed: int = 0) -> dict[str, System]:
    """The same model, denied one of its inputs or one of the rules."""
    whole = by_reward(reward, seed).summarise
    return {
        "No query": System(lambda c: whole(c.asked(known=c.known)), lambda c: c.query),
        "No known": System(lambda c: whole(c.asked(query=c.query)), lambda c: c.known),
        "No structure": System(lambda c: whole(_without_structure(c))),
        "All sentences": by_reward(reward, seed, readable=False),
    }


def scored(setup: Setup, system: System, clusters: Sequence[Cluster]) -> Iterator[Row]:
    for cluster in clusters:
        text = system.summarise(cluster)
        yield {
            "cluster": cluster.id,
            "points": names_numbered_part(text),
            **setup.rouge(text, cluster),
        }


def corpus_of(split: str) -> str:
    """A single corpus comes cut into folds, which these tables join again."""
    return "corpus" if split.startswith("fold ") else split


def by_corpus(title: str, rows: list[Row], methods: Sequence[str]) -> Table:
    """A line per corpus. The first method is the one that the others are tested against."""
    methods = [method for method in methods if select(rows, method=method)]
    body = []
    for corpus in distinct(rows, "corpus"):
        part = select(rows, corpus=corpus)
        runs = [select(part, method=method) for method in methods]
        body.append([corpus, str(count_clusters(part)), *(_cell(run, runs[0]) for run in runs)])
    first = methods[0] if methods else "the first"
    note = f"ROUGE-1 / ROUGE-2. † differs from {first} at p < {_SIGNIFICANT} by a paired t-test."
    return Table(title, ["Corpus", "n", *methods], body, note)


def _cell(runs: list[Row], first: list[Row]) -> str:
    def figure(metric: str) -> str:
        differs = runs is not first and paired_p(runs, first, metric) < _SIGNIFICANT
        return f"{mean(runs, metric):.2f}{'†' * differs}"

    return f"{figure('rouge1')} / {figure('rouge2')}" if runs else ""
