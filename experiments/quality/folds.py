"""The default's method, cross-validated: for the corpora that the shipped model was trained on.

Each fold holds a third of every corpus, and one model is trained on the other two thirds of all.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import CONCEPTS, CONCEPTS_NOTE
from relis_gym.experiments.harness.models import Learnt
from relis_gym.experiments.harness.overlap import apart_from
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.splits import deal
from relis_gym.experiments.harness.tables import Row, Table, distinct
from relis_gym.experiments.quality.systems import (
    BASELINES,
    ablations,
    by_corpus,
    by_reward,
    corpus_of,
    scored,
)

_N_FOLDS = 3
# NIST's figures for the best participant, by the words that a corpus's name holds.
BEST_PARTICIPANTS = {"duc2006": "40.98 / 9.51", "duc2007": "37.03 / 11.19"}


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"fold": fold, "seed": seed} for seed in seeds for fold in range(_N_FOLDS)]


def run(setup: Setup, fold: int, seed: int) -> Iterator[Row]:
    split_of = {c: split for split in setup.development for c in setup.splits[split]}
    folds = deal(split_of, _N_FOLDS)
    if fold >= len(folds):
        return
    model = Learnt("concepts").trained_on(apart_from(folds[fold], split_of), seed, setup.models)
    systems = {CONCEPTS: by_reward(model, seed), **BASELINES, **ablations(model, seed)}
    for split in set(setup.development) & set(setup.tested):
        held_out = [cluster for cluster in folds[fold] if split_of[cluster] == split]
        for name, system in systems.items():
            if any(map(system.applies, setup.splits[split])):
                labels = {"method": name, "split": split, "corpus": corpus_of(split)}
                yield from (row | labels for row in scored(setup, system, held_out))


def report(rows: list[Row], out: Path) -> list[Table]:
    rows = sorted(rows, key=lambda row: row["corpus"])
    table = by_corpus("Three-fold cross-validation", rows, distinct(rows, "method"))
    quoted = [
        [*line, next((best for name, best in BEST_PARTICIPANTS.items() if name in line[0]), "")]
        for line in table.rows
    ]
    header = [*table.header, "Best participant (quoted)"]
    return [replace(table, header=header, rows=quoted, note=f"{table.note} {CONCEPTS_NOTE}")]


FOLDS = Experiment(cells, run, report, seeds=1)
