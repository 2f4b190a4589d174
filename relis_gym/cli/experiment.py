"""`relis experiment`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from relis_gym.cli import say
from relis_gym.cli.arguments import at_least, job_count
from relis_gym.experiments import EXPERIMENTS
from relis_gym.experiments.harness.runner import run_experiment
from relis_gym.experiments.harness.setup import Setup


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help=f"one of {', '.join(EXPERIMENTS)}")
    add("--duc", metavar="FOLDER", help="holds one folder per year, such as duc2001")
    add(
        "--corpus",
        action="append",
        default=[],
        metavar="CORPUS",
        help="another corpus with references; may be repeated",
    )
    add("--test-year", metavar="YEAR", help="test on this split only")
    add("--seeds", type=at_least(1), metavar="N", help="runs to average (3 for most)")
    add("--out", default="results", metavar="FOLDER", help="for rows, tables and plots (results)")
    add("--limit", type=at_least(1), metavar="N", help="clusters per split, for a quick trial")
    add("--jobs", type=job_count, default=-1, metavar="N", help="processes (every core)")
    add("--wordnet", action="store_true", help="match irregular forms, as published figures do")
    add("--neural", action="store_true", help="add the neural rows")
    add("--vectors", metavar="FILE|MODEL", help="word vectors for them: word2vec or Hugging Face")


def run(arguments: Namespace) -> None:
    names = ("duc", "test_year", "limit", "wordnet", "neural", "vectors")
    setup = Setup(
        corpora=tuple(arguments.corpus), **{name: getattr(arguments, name) for name in names}
    )
    print(
        run_experiment(arguments.name, setup, Path(arguments.out), arguments.seeds, arguments.jobs)
    )
    say(f"rows, tables and plots are in {arguments.out}")
