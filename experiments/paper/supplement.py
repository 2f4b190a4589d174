"""The RELIS paper's further claims: on the losses, on cross-validation, and Theorem 1."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from relis_gym.agents import make_agent
from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import ADDED, Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    Method,
    both_rows,
    method_cells,
    methods_named,
    with_added,
)
from relis_gym.experiments.harness.setup import Learnt, Setup, apart_from, deal, words_of
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    Row,
    Table,
    comparison,
    distinct,
    estimate,
    select,
)
from relis_gym.mdp.reward import bind_reward
from relis_gym.reward_models import RougeReward, make_reward
from relis_gym.reward_models.relis.fitting import LOSSES as LOSS_NAMES
from relis_gym.support.arrays import Floats, Ints, pad, scale
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

# Ten-fold cross-validation within one split: DUC'01, as in the paper, unless another is named.

FOLDS = 10
_COMPARED = ("RELIS", CONCEPTS)


def _cross_validation_cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.tested[0]
    if len(setup.splits[split]) < 2:
        raise RelisError(f"cross-validation needs at least two clusters in {split}")
    folds = range(len(deal(setup.splits[split], FOLDS)))
    runs = method_cells(methods_named(setup, _COMPARED), [split], seeds)
    return [cell | {"fold": fold} for cell in runs for fold in folds]


def _cross_validation_run(
    setup: Setup, method: str, split: str, fold: int, seed: int
) -> Iterator[Row]:
    system = methods_named(setup, _COMPARED)[method]
    held_out = deal(setup.splits[split], FOLDS)[fold]
    reward = system.reward_for(setup, apart_from(held_out, setup.splits[split]), seed, None)
    return both_rows(setup, held_out, reward, system, seed)


def _cross_validation_report(rows: list[Row], out: Path) -> list[Table]:
    title = "Ten-fold cross-validation"
    metrics = RANKING_METRICS | ROUGE_METRICS
    return comparison(title, rows, metrics, against="RELIS", note=CONCEPTS_NOTE)


CROSS_VALIDATION = Experiment(
    _cross_validation_cells,
    _cross_validation_run,
    _cross_validation_report,
    seeds=2,
    adds=("reward",),
)


# Theorem 1 on clusters small enough to enumerate: the true rank lost is at most δ + ε.

SENTENCES = 12
CLUSTERS = 10
EPISODES = 500  # few enough that δ is not always 0
LEARNT = ("RELIS", CONCEPTS)
NOISE = 0.3  # of the logistic user, on a scale of 0..10
SORTS = (1, 5, 25)


def _theorem_cells(setup: Setup, seeds: range) -> list[Row]:
    added = {ADDED: list(setup.rewards)} if setup.rewards else {}
    return [{"split": split, "seed": seed, **added} for split in setup.tested for seed in seeds]


def quicksort(items: Ints, worth: Floats, rng: np.random.Generator, noise: float) -> list[int]:
    """From worst to best, by Bradley-Terry comparisons with a random pivot."""
    if len(items) < 2:
        return items.tolist()
    pivot, rest = np.split(rng.permutation(items), [1])
    wins = rng.random(len(rest)) < expit((worth[rest] - worth[pivot]) / noise)
    return [
        *quicksort(rest[~wins], worth, rng, noise),
        pivot[0],
        *quicksort(rest[wins], worth, rng, noise),
    ]


def sorted_scores(
    worth: Floats, sorts: int, rng: np.random.Generator, noise: float = NOISE
) -> Floats:
    """Maystre and Grossglauser (2017): the mean position over repeated noisy sorts."""
    orders = [quicksort(np.arange(len(worth)), worth, rng, noise) for _ in range(sorts)]
    return np.argsort(orders, axis=1).mean(axis=0)


def measure(
    task: Task, summaries: list[tuple[int, ...]], truth: Floats, scores: Floats, seed: int
) -> Row:
    """ε, δ and the loss in true rank, each as a percentage of the number of summaries."""
    true_rank = rankdata(truth, "max")
    rank = rankdata(scores, "max")
    place = {frozenset(summary): number for number, summary in enumerate(summaries)}

    def reward(summary: Any, cluster: Any) -> float:
        return float(rank[place[frozenset(summary)]])

    ranked = replace(task, reward=bind_reward(reward, task.cluster, task.rules.budget))
    agent = make_agent("tabular-td", episodes=EPISODES, seed=seed).fit(ranked)
    chosen = place[frozenset(agent.predict(ranked))]
    n = len(summaries)
    ranks = {
        "epsilon": np.abs(rank - true_rank).max(),
        "delta": n - rank[chosen],
        "loss": n - true_rank[chosen],
    }
    holds = ranks["loss"] <= ranks["delta"] + ranks["epsilon"]
    return {**{name: 100 * value / n for name, value in ranks.items()}, "holds": holds, "size": n}


def _theorem_run(setup: Setup, split: str, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    rewards = {
        label: make_reward(method.reward_for(setup, setup.training(split), seed, setup.models))
        for label, method in methods_named(setup, LEARNT).items()
    }
    for cluster in setup.splits[split][:CLUSTERS]:
        # The rewards see the whole cluster, but only some of its sentences may be chosen.
        task = Task.create(cluster, RougeReward(joins=False))
        chosen = rng.permutation(task.rules.usable)[:SENTENCES]
        eligible = np.isin(np.arange(task.n_sentences), chosen)
        task = replace(task, rules=task.rules._replace(eligible=eligible))
        summaries = list(task.all_summaries())
        truth = task.reward.score(pad(summaries))
        scores = {
            label: bind_reward(reward, cluster, words_of(cluster)).utilities(pad(summaries))
            for label, reward in rewards.items()
        }
        scores |= {f"noisy quicksort × {n}": sorted_scores(scale(truth), n, rng) for n in SORTS}
        for method, values in scores.items():
            yield {
                "method": method,
                "cluster": cluster.id,
                **measure(task, summaries, truth, values, seed),
            }


def _theorem_report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for method in distinct(rows, "method"):
        runs = select(rows, method=method)
        measured = [estimate(runs, name, 1) for name in ("epsilon", "delta", "loss")]
        body.append([method, *measured, f"{len(select(runs, holds=True))} of {len(runs)}"])
    size = estimate(rows, "size", 0)
    note = f"In percent of a cluster's {size} summaries. {INTERVALS} {CONCEPTS_NOTE}"
    return [Table("Theorem 1", ["Ranking", "ε", "δ", "True rank lost", "Loss ≤ δ + ε"], body, note)]


THEOREM = Experiment(_theorem_cells, _theorem_run, _theorem_report, adds=("reward",))


# The supplement's comparison of the four losses, with the paper's reward and agent.


def _methods(setup: Setup) -> dict[str, Method]:
    by_loss = {
        loss: METHODS["RELIS"]._replace(reward=Learnt("features", loss)) for loss in LOSS_NAMES
    }
    return with_added(setup, {**by_loss, CONCEPTS: METHODS[CONCEPTS]})


def _losses_cells(setup: Setup, seeds: range) -> list[Row]:
    return method_cells(_methods(setup), setup.tested, seeds)


def _losses_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    system = _methods(setup)[method]
    reward = system.reward_for(setup, setup.training(split), seed, setup.models)
    return both_rows(setup, setup.splits[split], reward, system, seed)


def _losses_report(rows: list[Row], out: Path) -> list[Table]:
    metrics = RANKING_METRICS | ROUGE_METRICS
    return comparison(
        "Losses", rows, metrics, against="ce", published=published.LOSSES, note=CONCEPTS_NOTE
    )


LOSSES = Experiment(_losses_cells, _losses_run, _losses_report, adds=("reward",))
