"""Table 2 of the paper: how well each reward ranks 3,000 random summaries."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.methods import DEFAULT, RANKING_METRICS, ranking_rows, reward_for
from relis_gym.experiments.harness.plots import panels
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison, mean, select
from relis_gym.training import ranked_pools

REWARDS = {"ASRL": "asrl", "REAPER": "reaper", "JS": "js", "RELIS": "features", DEFAULT: "concepts"}
CNNS = ("StdCNN", "PriorSum CNN", "StdCNN + features", "PriorSum CNN + features")
_PLOTTED = ("JS", "RELIS", DEFAULT)


def cells(setup: Setup, seeds: range) -> list[Row]:
    runs = [(method, seed) for method in REWARDS for seed in seeds]
    runs += [(method, 0) for method in CNNS if setup.neural]
    return [
        {"method": m, "split": split, "seed": seed} for m, seed in runs for split in setup.tested
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    if method in REWARDS:
        reward = reward_for(setup, REWARDS[method], split, seed)
    else:
        from relis_gym.reward_models.relis.cnn import CnnModel

        pools = list(ranked_pools(setup.training(split), 100, np.random.default_rng(seed)))
        architecture, joined = method.split()[0].lower(), "+" in method
        reward = CnnModel.fit(
            pools, architecture=architecture, joined=joined, vectors=setup.word_vectors, seed=seed
        )
    points = 40 * (method in _PLOTTED and seed == 0)
    return ranking_rows(setup.splits[split], reward, seed, points=points)


def report(rows: list[Row], out: Path) -> list[Table]:
    with panels(out / "table2.png", len(_PLOTTED)) as axes:
        for axis, method in zip(axes, _PLOTTED, strict=True):
            runs = select(rows, method=method)
            axis.scatter(
                *np.concatenate([row["points"] for row in select(runs, seed=0)]).T, s=3, alpha=0.25
            )
            axis.set(
                title=f"{method}: mean ρ = {mean(runs, 'rho'):.2f}", xlim=(-4, 5), ylim=(-4, 5)
            )
            axis.set(xlabel="reward (z-score in its cluster)", ylabel="true reward U* (z-score)")
    return comparison(
        "Table 2: ranking", rows, RANKING_METRICS, against="RELIS", published=published.RANKING
    )
