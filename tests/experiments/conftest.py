import csv
from importlib import import_module

import pytest

from relis_gym import training
from relis_gym.experiments import EXPERIMENTS
from relis_gym.experiments.harness import methods, runner
from relis_gym.experiments.harness.setup import Learnt
from relis_gym.experiments.paper.tables import Cnn


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Shared, so that experiments reuse each other's models as they do for a user."""
    return tmp_path_factory.mktemp("results")


class Audit:
    """Watches each way in which an experiment trains, and fails a cell that tests that text."""

    def __init__(self, monkeypatch):
        self.monkeypatch = monkeypatch
        self.trained_on = []  # in all cells so far
        self.spy(Learnt, "trained_on", clusters_at=1)
        self.spy(Cnn, "trained_on", clusters_at=1)
        self.spy(methods, "ExtractiveSummCorpusEnv", clusters_at=0)
        self.run_cell = runner._run_cell
        monkeypatch.setattr(runner, "_run_cell", self.audited_cell)

    def spy(self, owner, name, clusters_at):
        original = getattr(owner, name)

        def recording(*arguments, **options):
            self.trained_on += arguments[clusters_at]
            return original(*arguments, **options)

        self.monkeypatch.setattr(owner, name, recording)

    def watch(self, name):
        module = import_module(f"relis_gym.experiments.{EXPERIMENTS[name]}")
        if getattr(module, "train", None) is training.train:
            self.spy(module, "train", clusters_at=0)

    def audited_cell(self, name, setup, cell):
        before = len(self.trained_on)
        cell, rows = self.run_cell(name, setup, cell)
        if seen := set().union(*map(texts_of, self.trained_on[before:])):
            tested = {row.get("cluster") for row in rows}
            for cluster in (c for split in setup.splits.values() for c in split if c.id in tested):
                assert not seen & texts_of(cluster), f"{cell} was trained on {cluster.id}'s text"
        return cell, rows


def texts_of(cluster):
    return {" ".join(document.text.lower().split()) for document in cluster.documents}


@pytest.fixture
def audit(monkeypatch):
    return Audit(monkeypatch)


@pytest.fixture
def experiment(relis, corpus, results, audit):
    """Run an experiment on the first fold of six synthetic clusters, under the audit.

    Returns its first table as {first cell of a row: the other cells}.
    """

    def run(name, *arguments, out=results, data=("--corpus", corpus, "--test-year", "fold 1")):
        audit.watch(name)
        result = relis("experiment", name, *data, "--out", out, "--seeds=1", "--jobs=1", *arguments)
        assert result.status == 0, result.err
        run.out, run.err = result.out, result.err
        with (out / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            run.header, *run.lines = csv.reader(file)
        return {line[0]: line[1:] for line in run.lines}

    return run
