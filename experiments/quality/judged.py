"""The tables of the model-labelled judgements that the project keeps.

`verdicts.json` has a line for each input of two rounds of 60, drawn at random from corpora that
took no part in training: its corpus and id, the digests of each summary's sentences, and the
verdicts. A model that had seen no code judged them. It was shown the opening of a reference, to
know the subject, and the summaries without their names. It said which of `reader-v1` and
`concepts-v2` it would rather forward unedited, once in each order, and listed the faults of those
and of the opening sentences. A preference counts only if it held in both orders. The first round's
faults guided changes to the prices, so only the second judges the shipped model.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.metrics import cohen_kappa_score

from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, select
from relis_gym.reward_models.legacy.reader.training import DATA
from relis_gym.reward_models.relis.judgements import judgement_rows

SEEDS = 1
NEEDS_DATA = False
_COMPARED = ("reader-v1", "concepts-v2")
_FAULTS = ("filler", "dangling", "repeat", "replaced")


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"method": "verdicts"}, {"method": "labels"}]


def run(setup: Setup, method: str) -> Iterator[Row]:
    if method == "verdicts":
        yield from json.loads(Path(__file__).with_name("verdicts.json").read_bytes())
        return
    first, second = (
        {_labelled(label): label for _, label in judgement_rows(DATA / name)}
        for name in ("labels.jsonl", "second-labels.jsonl")
    )
    for item in (item for item in second if item in first):
        for aspect in ("role", "alone", "relation"):
            if aspect in first[item] and aspect in second[item]:
                yield {"aspect": aspect, "labels": [first[item][aspect], second[item][aspect]]}


def _labelled(label: dict[str, Any]) -> tuple[str, ...]:
    named = [label[key] for key in ("sentence", "first", "second") if key in label]
    return label["id"], *sorted(named)


def report(rows: list[Row], out: Path) -> list[Table]:
    verdicts, labels = select(rows, round=2), select(rows, method="labels")
    genres = sorted(distinct(verdicts, "genre"))
    by_genre = {genre: select(verdicts, genre=genre) for genre in genres}
    by_genre |= {"all": verdicts, "first round": select(rows, round=1)}
    systems = [*_COMPARED, "opening"]
    return [
        Table(
            "Preferred in both orders, and summaries without a fault",
            ["Genre", *_COMPARED, "neither", *(f"faultless: {name}" for name in systems)],
            [
                [genre, *_preferences(part), *(_having(part, name, None) for name in systems)]
                for genre, part in by_genre.items()
            ],
        ),
        Table(
            "Summaries with each fault",
            ["Summary", *_FAULTS],
            [[name, *(_having(verdicts, name, fault) for fault in _FAULTS)] for name in systems],
        ),
        Table(
            "Agreement of two labellers",
            ["Label", "n", "same", "Cohen's κ"],
            [
                [name, *_agreement(select(labels, aspect=name))]
                for name in distinct(labels, "aspect")
            ],
        ),
    ]


def _preferences(verdicts: list[Row]) -> list[str]:
    orders = (verdict["preferred"] for verdict in verdicts)
    wins = Counter(one if one == other else None for one, other in orders)
    return [str(wins[name]) for name in (*_COMPARED, None)]


def _having(verdicts: list[Row], system: str, fault: str | None) -> str:
    found = [verdict["faults"][system] for verdict in verdicts]
    return str(sum(fault in faults if fault else not faults for faults in found))


def _agreement(rows: list[Row]) -> list[str]:
    first, second = zip(*(row["labels"] for row in rows), strict=True)
    same = sum(a == b for a, b in zip(first, second, strict=True)) / len(rows)
    return [str(len(rows)), f"{same:.0%}", f"{cohen_kappa_score(first, second):.2f}"]
