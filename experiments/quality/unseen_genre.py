"""What a corpus loses when the model has seen nothing like it: each is left out in turn."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.models import Learnt
from relis_gym.experiments.harness.overlap import apart_from
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.splits import deal
from relis_gym.experiments.harness.tables import Row, Table
from relis_gym.experiments.quality.systems import BASELINES, by_corpus, by_reward, scored

SEEN = "Half of it seen"
UNSEEN = "Left out"


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"split": split, "seed": seed} for seed in seeds for split in setup.tested]


def run(setup: Setup, split: str, seed: int) -> Iterator[Row]:
    """Every corpus is halved. The first halves train, and the second half of `split` is scored."""
    halves = {name: deal(clusters, 2) for name, clusters in setup.splits.items()}
    tested = [cluster for parts in halves.values() for cluster in parts[1]]
    systems = dict(BASELINES)
    for label, left_out in ((SEEN, None), (UNSEEN, split)):
        seen = [cluster for name in halves if name != left_out for cluster in halves[name][0]]
        model = Learnt("concepts").trained_on(apart_from(tested, seen), seed, setup.models)
        systems[label] = by_reward(model, seed)
    for name, system in systems.items():
        if any(map(system.applies, halves[split][1])):
            for row in scored(setup, system, halves[split][1]):
                yield row | {"method": name, "corpus": split}


def report(rows: list[Row], out: Path) -> list[Table]:
    return [by_corpus("Each corpus left out of training", rows, [UNSEEN, SEEN, *BASELINES])]


UNSEEN_GENRE = Experiment(cells, run, report, seeds=1)
