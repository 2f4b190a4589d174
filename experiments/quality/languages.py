"""The shipped model against lead and LexRank at 250 words, by language. Made for MultiLing 2011."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import DEFAULT
from relis_gym.experiments.harness.peers import sumy_summary
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, select
from relis_gym.summarizing.summarize import summarize

WORDS = 250


def cells(setup: Setup, seeds: range) -> list[Row]:
    methods = ("Lead", "Lead, all sentences", "LexRank", DEFAULT)
    return [
        {"method": m, "split": split, "seed": seed}
        for m in methods
        for split in setup.tested
        for seed in (seeds if m == DEFAULT else seeds[:1])
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    for cluster in setup.splits[split]:
        if method == "LexRank":
            text = sumy_summary(
                method, [d.text for d in cluster.documents], cluster.language, WORDS
            )
        else:
            agent = "td" if method == DEFAULT else "lead"
            readable = "all" not in method
            reward = "concepts-v2" if agent == "lead" else "default"  # whose rules suit Lead best
            asked: dict[str, Any] = {"words": WORDS, "readable": readable}
            text = summarize(cluster, reward=reward, agent=agent, seed=seed, **asked).text
        yield {
            "cluster": cluster.id,
            "language": cluster.language,
            **setup.rouge(text, cluster, WORDS),
        }


def report(rows: list[Row], out: Path) -> list[Table]:
    methods = distinct(rows, "method")
    body = []
    for language in sorted(distinct(rows, "language")):
        runs = [select(rows, language=language, method=method) for method in methods]
        body.append(
            [language, *(f"{mean(r, 'rouge1'):.2f} / {mean(r, 'rouge2'):.2f}" for r in runs)]
        )
    return [Table(f"ROUGE-1 / ROUGE-2 at {WORDS} words", ["Language", *methods], body)]


LANGUAGES = Experiment(cells, run, report, shipped=("default",))
