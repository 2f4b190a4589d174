"""Why our Unc column is above APRIL's published one: change one unpublished detail at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.setup import Setup, words_of
from relis_gym.experiments.harness.tables import Row, Table, estimate, select
from relis_gym.experiments.preferences.april import ROUNDS, cells, readers
from relis_gym.mdp.reward import bind_reward
from relis_gym.mdp.rules import make_rules
from relis_gym.mdp.state_features import BIGRAMS
from relis_gym.metrics.correlation import spearman
from relis_gym.reward_models import RougeMetric
from relis_gym.reward_models.answers import Answer, SimulatedUser, interact
from relis_gym.reward_models.april import AprilLearner, UncertaintyQuerier
from relis_gym.sampling import random_pool

__all__ = ["cells", "report", "run"]

SEEDS = 1
POOL = 500  # small, because a summary that is cut short has to be scored as text


class Variant(NamedTuple):
    length: float = 1.0  # of the pool's summaries, as a share of the budget that is scored
    bigram_weight: float = 2.0  # in the reader's utility
    indicators: int = BIGRAMS
    temperature: float = 0.0  # as a share of the range of that utility

    def utility(self, summary: Sequence[int], reader: Cluster) -> float:
        metric = RougeMetric(words=words_of(reader), language=reader.language)
        text = reader.text(summary)
        first, second = (metric.recall(text, reader.references, n) for n in (1, 2))
        return first + self.bigram_weight * second


VARIANTS = {
    "PO": Variant(),
    "PO, summaries a fifth too long, cut for scoring": Variant(length=1.2),
    "PO, judging by ROUGE-1 alone": Variant(bigram_weight=0),
    "PO, both of these": Variant(length=1.2, bigram_weight=0),
    "PO, 15 bigram indicators": Variant(indicators=15),
    "LNO-0.3, utility scaled to 0..1": Variant(temperature=0.3),
    "LNO-1, utility scaled to 0..1": Variant(temperature=1.0),
}


def run(setup: Setup, split: str, index: int, seed: int) -> Iterator[Row]:
    cluster, rng = setup.splits[split][index], np.random.default_rng([seed, index])
    reader = readers(cluster)[0]
    for name, variant in VARIANTS.items():
        words = round(variant.length * words_of(cluster))
        rules = make_rules(cluster, words)
        pool = random_pool(rules, POOL, rng)
        learner = AprilLearner(cluster, rules, pool, alpha=1, indicators=variant.indicators)
        utility = bind_reward(variant.utility, reader, words)
        truth = utility.score(pool)
        user = SimulatedUser(utility, rng, temperature=variant.temperature * float(np.ptp(truth)))
        answers: list[Answer] = []
        for rounds in ROUNDS:
            interact(UncertaintyQuerier(learner, rng), user, learner, rounds, answers)
            rho = spearman(learner.values(), truth)
            yield {"cluster": cluster.id, "variant": name, "rounds": rounds, "rho": rho}


def report(rows: list[Row], out: Path) -> list[Table]:
    body = [
        [name, *(estimate(select(rows, variant=name, rounds=n), "rho") for n in ROUNDS)]
        for name in VARIANTS
    ]
    note = f"Pools of {POOL} summaries, with each cluster's first reference as the reader."
    return [Table("Unc's ρ", ["Variant", *(f"{n} rounds" for n in ROUNDS)], body, note)]
