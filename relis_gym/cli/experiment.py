"""`relis experiment`."""

from argparse import Namespace
from pathlib import Path

from relis_gym.cli import say
from relis_gym.experiments.harness.runner import run_experiment
from relis_gym.experiments.harness.setup import Setup


def run(arguments: Namespace) -> None:

    names = ("duc", "test_year", "limit", "wordnet", "neural", "vectors")
    setup = Setup(
        corpora=tuple(arguments.corpus), **{name: getattr(arguments, name) for name in names}
    )
    print(
        run_experiment(arguments.name, setup, Path(arguments.out), arguments.seeds, arguments.jobs)
    )
    say(f"rows, tables and plots are in {arguments.out}")
