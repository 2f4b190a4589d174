"""Table 1 of the APRIL supplement: how well a reader's ranking is learnt without the prior."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.setup import Setup, words_of
from relis_gym.experiments.harness.splits import REPORTING_YEAR
from relis_gym.experiments.harness.tables import Row, Table, mean, select
from relis_gym.mdp.rules import make_rules
from relis_gym.metrics.correlation import spearman
from relis_gym.reward_models import RougeReward
from relis_gym.reward_models.answers import Answer, SimulatedUser, interact
from relis_gym.reward_models.april import QUERIERS, AprilLearner
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.support.arrays import Floats

SEEDS = 1  # every reference is a user with random draws of its own
ROUNDS = (10, 100)
# The chance of a random answer, and the logistic temperature on a scale of 0..10.
USERS = {
    "PO": (0, 0),
    "CNO-0.1": (0.1, 0),
    "CNO-0.3": (0.3, 0),
    "LNO-0.3": (0, 0.3),
    "LNO-1": (0, 1),
}


def readers(cluster: Cluster) -> list[Cluster]:
    """The cluster once for each of its references, with that reference alone."""
    return [replace(cluster, references=(reference,)) for reference in cluster.references]


def cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.reported
    return [
        {"split": split, "index": i, "seed": seed}
        for i in range(len(setup.splits[split]))
        for seed in seeds
    ]


def _agreement(values: Floats, truth: Floats) -> Row:
    return {
        "tau": np.nan_to_num(kendalltau(values, truth).statistic),
        "rho": spearman(values, truth),
    }


def run(setup: Setup, split: str, index: int, seed: int) -> Iterator[Row]:
    cluster, rng = setup.splits[split][index], np.random.default_rng([seed, index])
    rules = make_rules(cluster, words_of(cluster))
    learner = AprilLearner(cluster, rules, random_pool(rules, POOL_SIZE, rng), alpha=1)
    for reader in readers(cluster):
        utility = RougeReward().bind(reader, words_of(cluster))
        truth = utility.score(learner.pool)
        yield {"cluster": cluster.id, "rounds": 0, **_agreement(learner.prior, truth)}
        for (name, (lapse, temperature)), querier in product(USERS.items(), QUERIERS):
            user = SimulatedUser(utility, rng, lapse, temperature * float(np.ptp(truth)) / 10)
            answers: list[Answer] = []
            learner.forget()
            for rounds in ROUNDS:
                interact(QUERIERS[querier](learner, rng), user, learner, rounds, answers)
                cell = {"cluster": cluster.id, "rounds": rounds, "user": name, "querier": querier}
                yield cell | _agreement(learner.values(), truth)


def report(rows: list[Row], out: Path) -> list[Table]:
    quotes = rows[0]["split"] == REPORTING_YEAR

    def cell(runs: list[Row], quoted: str) -> str:
        return f"{mean(runs, 'tau'):.3f} / {mean(runs, 'rho'):.3f}" + f" ({quoted})" * quotes

    body = []
    for rounds, user in product(ROUNDS, USERS):
        columns = zip(QUERIERS, published.APRIL[rounds, user].split(), strict=True)
        found = [
            cell(select(rows, rounds=rounds, user=user, querier=q), quoted) for q, quoted in columns
        ]
        body.append([str(rounds), user, *found])
    note = f"The prior alone: {cell(select(rows, rounds=0), published.APRIL_PRIOR)}."
    note += " Published figures are quoted in brackets." * quotes
    return [
        Table("Kendall's τ / Spearman's ρ with α = 1", ["Rounds", "User", *QUERIERS], body, note)
    ]
