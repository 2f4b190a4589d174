"""Every command's arguments. `run` names its function, which is imported only when it is used."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any, NoReturn

from relis_gym.agents import AGENTS
from relis_gym.experiments import EXPERIMENTS
from relis_gym.reward_models import REWARDS
from relis_gym.text.display import printable
from relis_gym.version import __version__

_CORPUS = "a DUC folder, a folder of cluster folders, or JSON Lines with id and documents"


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"relis: error: {printable(message)} (see {self.prog} --help)\n")


def _at_least(minimum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise ArgumentTypeError(f"must be a whole number of at least {minimum}, not {text!r}")
        return int(text)

    return parse


def _jobs(text: str) -> int:
    return -1 if text == "-1" else _at_least(1)(text)


def _add_common(parser: ArgumentParser, *, sentences: bool = False) -> None:
    length = parser.add_mutually_exclusive_group()
    # A default given as text tells argparse apart from an explicit `--words 100`.
    length.add_argument(
        "--words", type=_at_least(1), default="100", metavar="N", help="the word limit (100)"
    )
    if sentences:
        length.add_argument(
            "--sentences", type=_at_least(1), metavar="N", help="a limit in sentences instead"
        )
    parser.add_argument("--language", metavar="CODE", help="such as en or fr (detected)")
    parser.add_argument(
        "--seed", type=_at_least(0), default=0, metavar="N", help="the random seed (0)"
    )


def _add_summarising(parser: ArgumentParser, *, tuning: bool = False) -> None:
    _add_common(parser, sentences=not tuning)
    add = parser.add_argument
    rewards = "a concepts model" if tuning else f"a saved file or one of {', '.join(REWARDS)}"
    add("--reward", default="default", metavar="NAME|FILE", help=rewards)
    add("--all-sentences", action="store_true", help="also use sentences that do not stand alone")
    add("--column", metavar="NAME", help="the text column of CSV and JSON Lines files")
    add("--strict", action="store_true", help="stop at an unreadable file instead of skipping it")
    if not tuning:
        add("--agent", default="td", metavar="NAME", help=f"one of {', '.join(AGENTS)} (td)")
        add("--scores", action="store_true", help="list every sentence's score in the JSON")


def _add_paths(parser: ArgumentParser, *formats: str) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a folder, or - for standard input"
    )
    parser.add_argument("--example", action="store_true", help="use the bundled fictional reports")
    parser.add_argument("--format", choices=formats, default="text", help="of the output (text)")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="relis", description="Extractive summaries by reinforcement learning.")
    parser.add_argument("--version", action="version", version=f"relis-gym {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: str, purpose: str) -> ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        added.set_defaults(run=run)
        return added

    summarize = command("summarize", "summarize:run", "summarise documents")
    _add_paths(summarize, "text", "json", "html")
    _add_summarising(summarize)

    batch = command("batch", "batch:run", "summarise every cluster of a corpus")
    add = batch.add_argument
    add("corpus", metavar="CORPUS", help=_CORPUS)
    add("--out", required=True, metavar="FILE", help="JSON Lines; the same command resumes it")
    add("--format", choices=["json"], default="json", help="rows are always JSON")
    add("--jobs", type=_jobs, default=1, metavar="N", help="processes, or -1 for every core (1)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    _add_summarising(batch)

    train = command("train", "train:run", "learn a reward from clusters with references")
    add = train.add_argument
    add("corpora", nargs="+", metavar="CORPUS", help=_CORPUS)
    add("--out", required=True, metavar="FILE", help="where to save the model")
    add("--model", choices=["concepts", "features"], default="concepts", help="ours or the paper's")
    add(
        "--loss",
        choices=["ce", "mse", "mr", "im"],
        help="for ranking; with concepts, it fine-tunes",
    )
    add(
        "--no-report", action="store_true", help="skip the extra fit that measures held-out quality"
    )
    _add_common(train)

    evaluate = command("evaluate", "evaluate:run", "score summaries against references")
    add = evaluate.add_argument
    add("summaries", metavar="SUMMARIES", help="JSON Lines with id and summary")
    add("corpus", metavar="CORPUS", help=_CORPUS)
    add("--wordnet", action="store_true", help="match irregular forms, as published figures do")
    add("--format", choices=["text", "json"], default="text", help="of the output (text)")
    _add_common(evaluate)

    tune = command("tune", "tune:run", "fit a summary to your preferences")
    _add_paths(tune, "text", "json")
    add = tune.add_argument
    add("--rounds", type=_at_least(0), default=10, metavar="N", help="questions in all (10)")
    add("--save", metavar="FILE", help="keep the answers here; the same command resumes")
    add("--web", action="store_true", help="ask on a local page")
    add("--port", type=_at_least(0), default=0, metavar="N", help="for --web (any free one)")
    _add_summarising(tune, tuning=True)

    experiment = command("experiment", "experiment:run", "reproduce a table or run a benchmark")
    add = experiment.add_argument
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
    add("--seeds", type=_at_least(1), metavar="N", help="runs to average (3 for most)")
    add("--out", default="results", metavar="FOLDER", help="for rows, tables and plots (results)")
    add("--limit", type=_at_least(1), metavar="N", help="clusters per split, for a quick trial")
    add("--jobs", type=_jobs, default=-1, metavar="N", help="processes (every core)")
    add("--wordnet", action="store_true", help="match irregular forms, as published figures do")
    add("--neural", action="store_true", help="add the neural rows")
    add("--vectors", metavar="FILE|MODEL", help="word vectors for them: word2vec or Hugging Face")
    return parser
