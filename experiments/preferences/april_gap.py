"""What might put APRIL's queriers in the published order: change one thing at a time.

The user is perfect, and prefers what the authors' user does, by each cluster's first reference.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup, words_of
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, select
from relis_gym.experiments.preferences.april import ROUNDS, TESTS_NOTE, against, readers
from relis_gym.mdp.rules import make_rules
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models.april import QUERIERS, AprilLearner, AprilUtility
from relis_gym.reward_models.preferences import Answer, SimulatedUser, interact
from relis_gym.sampling import POOL_SIZE, random_pool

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


def cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.reported
    grid = product(VARIANTS, range(len(setup.splits[split])), seeds)
    return [{"variant": name, "split": split, "index": i, "seed": seed} for name, i, seed in grid]


def run(setup: Setup, variant: str, split: str, index: int, seed: int) -> Iterator[Row]:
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


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for variant, rounds in product(distinct(rows, "variant"), ROUNDS):
        runs = select(rows, variant=variant, rounds=rounds)
        at_random = select(runs, querier="RND")
        leads = [against(select(runs, querier=querier), at_random) for querier in _ACTIVE]
        body.append([variant, str(rounds), f"{mean(at_random, 'rho'):.3f}", *leads])
    header = ["Variant", "Rounds", "RND", *(f"{querier} − RND" for querier in _ACTIVE)]
    return [Table("ρ of the learnt ranking, without the prior", header, body, TESTS_NOTE)]


APRIL_GAP = Experiment(cells, run, report, seeds=1, row="variant")
