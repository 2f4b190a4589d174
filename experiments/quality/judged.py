"""The table of the blind, model-labelled comparison.

`verdicts.json` has a line for each of 80 inputs of `everyday-dev`: its id, and for each system the
indices of its summary's sentences, a verdict and the faults. A model that had seen no code read the
input and then its summaries, unnamed and in random order. All were shown alike, under the input's
title and with each sentence's heading or speaker. Equal summaries were judged once.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from scipy.stats import binomtest

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, select
from relis_gym.metrics.statistics import format_p

_DEFAULT = "reader-v2"
_VERDICTS = {"forward": "Forward unedited", "edit": "After deletions", "no": "Of no use"}
_FAULTS = ("missed", "dangling", "filler", "fragment", "repeat", "misleading")


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"method": "verdicts"}]


def run(setup: Setup, method: str) -> Iterator[Row]:
    for line in json.loads(Path(__file__).with_name("verdicts.json").read_bytes()):
        for system, judged in line["summaries"].items():
            yield {"cluster": line["id"], "system": system, **judged}


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for system in distinct(rows, "system"):
        own = select(rows, system=system)
        verdicts = [len(select(own, verdict=verdict)) for verdict in _VERDICTS]
        faults = [sum(fault in row["faults"] for row in own) for fault in _FAULTS]
        test = _sign_test(own, select(rows, system=_DEFAULT))
        body.append([system, *map(str, verdicts), test, *map(str, faults)])
    note = f"p is from a sign test of the verdicts against those of {_DEFAULT}."
    return [Table("Blind verdicts", ["Summary", *_VERDICTS.values(), "p", *_FAULTS], body, note)]


def _sign_test(these: list[Row], those: list[Row]) -> str:
    rank = list(_VERDICTS).index
    leads = [rank(b["verdict"]) - rank(a["verdict"]) for a, b in zip(these, those, strict=True)]
    wins = [lead > 0 for lead in leads if lead]
    return format_p(binomtest(sum(wins), len(wins)).pvalue) if wins else ""


JUDGED = Experiment(cells, run, report, seeds=1, needs_data=False)
