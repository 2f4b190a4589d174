"""Table 1 of the APRIL supplement: how well a reader's ranking is learnt without the prior."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import kendalltau

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import REPORTING_YEAR, Setup, words_of
from relis_gym.experiments.harness.tables import (
    Row,
    Table,
    count_clusters,
    distinct,
    mean,
    paired_p,
    select,
)
from relis_gym.mdp.reward import Reward
from relis_gym.mdp.rules import make_rules
from relis_gym.metrics.statistics import format_p, spearman
from relis_gym.reward_models import RougeReward
from relis_gym.reward_models.april import QUERIERS, AprilLearner, AprilUtility
from relis_gym.reward_models.preferences import Answer, SimulatedUser, interact
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.support.arrays import Floats


class Setting(NamedTuple):
    utility: Reward  # what the simulated user prefers
    pool_size: int
    scaled: bool  # a logistic user compares utilities that are scaled to 0..10 over the pool


SETTINGS = {
    "ours": Setting(RougeReward(), POOL_SIZE, scaled=True),
    "authors": Setting(AprilUtility(), 9999, scaled=False),
}
TESTS_NOTE = "p is from paired t-tests over clusters."
ROUNDS = (10, 100)
# The chance of a random answer, and the logistic temperature.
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


def _april_cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.reported
    grid = product(SETTINGS, range(len(setup.splits[split])), seeds)
    return [{"setting": name, "split": split, "index": i, "seed": seed} for name, i, seed in grid]


def _agreement(values: Floats, truth: Floats) -> Row:
    return {
        "tau": np.nan_to_num(kendalltau(values, truth).statistic),
        "rho": spearman(values, truth),
    }


def _april_run(setup: Setup, setting: str, split: str, index: int, seed: int) -> Iterator[Row]:
    cluster = setup.splits[split][index]
    rng = np.random.default_rng([seed, index])
    reward, pool_size, scaled = SETTINGS[setting]
    rules = make_rules(cluster, words_of(cluster))
    learner = AprilLearner(cluster, rules, random_pool(rules, pool_size, rng), alpha=1)
    for reader in readers(cluster):
        utility = reward.bind(reader, words_of(cluster))
        truth = utility.score(learner.pool)
        unit = float(np.ptp(truth)) / 10 if scaled else 1.0
        yield {"cluster": cluster.id, "rounds": 0, **_agreement(learner.prior, truth)}
        for (name, (lapse, temperature)), querier in product(USERS.items(), QUERIERS):
            user = SimulatedUser(utility, rng, lapse, temperature * unit)
            answers: list[Answer] = []
            learner.forget()
            for rounds in ROUNDS:
                interact(QUERIERS[querier](learner, rng), user, learner, rounds, answers)
                cell = {"cluster": cluster.id, "rounds": rounds, "user": name, "querier": querier}
                yield cell | _agreement(learner.values(), truth)


def against(runs: list[Row], others: list[Row]) -> str:
    """The lead in ρ, and its p by a paired t-test over clusters."""
    lead = mean(runs, "rho") - mean(others, "rho")
    return f"{lead:+.3f}, p {format_p(paired_p(runs, others, 'rho'))}"


def _correlations(setting: str, rows: list[Row]) -> Table:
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
    title = f"Kendall's τ / Spearman's ρ with α = 1, setting: {setting}"
    return Table(title, ["Rounds", "User", *QUERIERS], body, note, count_clusters(rows))


def _tests(setting: str, rows: list[Row]) -> Table:
    prior = select(rows, rounds=0)
    pairs = [("Unc", "RND"), ("SBT", "RND"), ("Unc", "SBT"), *product(QUERIERS, ["prior"])]
    body = []
    for rounds, user in product(ROUNDS, USERS):
        runs = {q: select(rows, rounds=rounds, user=user, querier=q) for q in QUERIERS}
        runs["prior"] = prior
        body.append([str(rounds), user, *(against(runs[a], runs[b]) for a, b in pairs)])
    header = ["Rounds", "User", *(f"{a} − {b}" for a, b in pairs)]
    title = f"Differences in ρ, setting: {setting}"
    return Table(title, header, body, TESTS_NOTE, count_clusters(rows))


def _april_report(rows: list[Row], out: Path) -> list[Table]:
    return [
        table(setting, select(rows, setting=setting))
        for setting in distinct(rows, "setting")
        for table in (_correlations, _tests)
    ]


APRIL = Experiment(
    _april_cells,
    _april_run,
    _april_report,
    row="setting",
    seeds=1,  # every reference is a user with random draws of its own
)


def _april_gap_cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.reported
    grid = product(VARIANTS, range(len(setup.splits[split])), seeds)
    return [{"variant": name, "split": split, "index": i, "seed": seed} for name, i, seed in grid]


def _april_gap_run(setup: Setup, variant: str, split: str, index: int, seed: int) -> Iterator[Row]:
    cluster = setup.splits[split][index]
    rng = np.random.default_rng([seed, index])
    rules = make_rules(cluster, words_of(cluster))
    learner = VARIANTS[variant](cluster, rules, random_pool(rules, POOL_SIZE, rng))
    user = SimulatedUser(AprilUtility().bind(readers(cluster)[0], words_of(cluster)), rng)
    truth = user.utility.score(learner.pool)
    for querier in ("RND", *_ACTIVE):
        answers: list[Answer] = []
        learner.forget()
        for rounds in ROUNDS:
            interact(QUERIERS[querier](learner, rng), user, learner, rounds, answers)
            rho = spearman(learner.phi @ learner.weights, truth)
            yield {"cluster": cluster.id, "querier": querier, "rounds": rounds, "rho": rho}


def _april_gap_report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for variant, rounds in product(distinct(rows, "variant"), ROUNDS):
        runs = select(rows, variant=variant, rounds=rounds)
        at_random = select(runs, querier="RND")
        leads = [against(select(runs, querier=querier), at_random) for querier in _ACTIVE]
        body.append([variant, str(rounds), f"{mean(at_random, 'rho'):.3f}", *leads])
    header = ["Variant", "Rounds", "RND", *(f"{querier} − RND" for querier in _ACTIVE)]
    return [Table("ρ of the learnt ranking, without the prior", header, body, TESTS_NOTE)]


APRIL_GAP = Experiment(_april_gap_cells, _april_gap_run, _april_gap_report, seeds=1, row="variant")


# What might put APRIL's queriers in the published order: change one thing at a time.
#
# The user is perfect, and prefers what the authors' user does, by each cluster's first reference.

_ACTIVE = ("SBT", "Unc")
_RATE = 0.001


class OnlineLearner(AprilLearner):
    """Takes one gradient step for each answer, and never fits to all of them again."""

    def learn(self, answer: Answer) -> None:
        weights = self.weights
        super().learn(answer)
        difference = self.differences[-1]
        self.weights = weights + _RATE * expit(-weights @ difference) * difference


VARIANTS: dict[str, Callable[..., AprilLearner]] = {
    "As released": partial(AprilLearner, alpha=1),
    "The prior guides the questions": partial(AprilLearner, alpha=0.5),
    "One gradient step for each answer": partial(OnlineLearner, alpha=1),
    "20 bigrams in place of 200": partial(AprilLearner, alpha=1, indicators=20),
}
