"""`relis experiment`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from relis_gym.cli import say
from relis_gym.cli.arguments import add_columns, at_least, job_count
from relis_gym.experiments import EXPERIMENTS
from relis_gym.experiments.harness.runner import run_experiment
from relis_gym.experiments.harness.setup import Setup


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis experiment`."""
    add = parser.add_argument

    def add_list(flag: str, metavar: str, purpose: str) -> None:
        add(flag, action="append", default=[], metavar=metavar, help=f"{purpose}; may be repeated")

    add("name", metavar="NAME", help=f"one of {', '.join(EXPERIMENTS)}")
    add("--duc", metavar="FOLDER", help="holds one folder per year, such as duc2001")
    add_list("--corpus", "CORPUS", "another corpus with references")
    add_columns(parser)
    add_list("--agent", "NAME|FILE|MODULE:NAME", "add a row for this agent or saved policy")
    add_list("--reward", "NAME|FILE|MODULE:NAME", "add a row for this reward")
    add_list("--environment", "NAME", "for agents: only this environment")
    budget = "for agents: a table at this many reward evaluations; may be repeated"
    add("--evaluations", action="append", default=[], type=at_least(1), metavar="N", help=budget)
    add_list("--row", "LABEL", "measure only this row of the table")
    add("--test-year", metavar="YEAR", help="test on this split only")
    add("--seeds", type=at_least(1), metavar="N", help="runs to average (3 for most)")
    add("--out", default="results", metavar="FOLDER", help="for rows, tables and plots (results)")
    add("--reuse-stale", action="store_true", help="take saved rows though the code has changed")
    add("--limit", type=at_least(1), metavar="N", help="clusters per split, for a quick trial")
    add("--jobs", type=job_count, default=-1, metavar="N", help="processes (every core)")
    add("--wordnet", action="store_true", help="match irregular forms, as published figures do")
    add("--neural", action="store_true", help="add the neural rows")
    add("--vectors", metavar="FILE|MODEL", help="word vectors for them: word2vec or Hugging Face")
    add("--categories", metavar="FILE", help="JSON Lines with category and text, for TCSum")
    add("--judgements", metavar="FILE", help="rated summaries of the corpus, for ratings")


def run(arguments: Namespace) -> None:
    """Measure what is missing, and print the tables."""
    as_given = ("duc", "test_year", "limit", "wordnet", "neural", "vectors", "categories")
    setup = Setup(
        corpora=tuple(arguments.corpus),
        columns=tuple((arguments.columns or {}).items()),
        agents=tuple(dict.fromkeys(arguments.agent)),
        rewards=tuple(dict.fromkeys(arguments.reward)),
        environments=tuple(dict.fromkeys(arguments.environment)),
        evaluations=tuple(dict.fromkeys(arguments.evaluations)),
        judgements=arguments.judgements,
        **{name: getattr(arguments, name) for name in as_given},
    )
    tables = run_experiment(
        arguments.name,
        setup,
        Path(arguments.out),
        arguments.seeds,
        arguments.jobs,
        rows=arguments.row,
        reuse_stale=arguments.reuse_stale,
    )
    print(tables)
    say(f"rows, tables and plots are in {arguments.out}")
