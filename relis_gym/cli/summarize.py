"""`relis summarize`."""

import sys
import textwrap
from argparse import ArgumentParser, Namespace
from shutil import get_terminal_size

from relis_gym.cli import say
from relis_gym.cli.arguments import (
    add_format,
    add_paths,
    add_request,
    add_reward_and_agent,
    request_from,
)
from relis_gym.data.cluster import Cluster
from relis_gym.summary import Summary, summarize
from relis_gym.support.errors import RelisError
from relis_gym.text.display import json_line, printable


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)
    add_request(parser)
    add_reward_and_agent(parser)
    add_format(parser, "text", "json", "html")
    parser.add_argument(
        "--scores", action="store_true", help="list every sentence's score in the JSON"
    )


def read_cluster(arguments: Namespace) -> Cluster:
    if arguments.example == bool(arguments.paths):
        raise RelisError("give files or folders to read, or else --example")
    if arguments.example:
        return Cluster.example()
    options = {name: getattr(arguments, name) for name in ("language", "column", "strict")}
    return Cluster.from_paths(arguments.paths, **options)


def wrapped(text: str, indent: str = "") -> str:
    """Lines that fit the terminal. A pipe gets each sentence on one line."""
    if not sys.stdout.isatty():
        return indent + text
    width, hanging = min(get_terminal_size().columns, 100), " " * len(indent)
    return textwrap.fill(
        text, width, initial_indent=indent, subsequent_indent=hanging, break_on_hyphens=False
    )


def as_text(summary: Summary) -> str:
    numbered = list(enumerate(summary.sentences, 1))
    sentences = [wrapped(f"{printable(s.text)} [{number}]") for number, s in numbered]
    sources = [
        f"[{number}] {printable(s.source)}, characters {s.start}-{s.end}" for number, s in numbered
    ]
    return "\n".join([*sentences, "", *sources])


def _warn_if_starved(summary: Summary) -> None:
    """Notes and chat seldom come in whole sentences, and the summary should not pass for all."""
    eligible = summary.task.rules.eligible
    originals = len({sentence.text for sentence in summary.cluster.sentences})
    if originals >= 10 and eligible.sum() < originals / 5:
        say(f"only {eligible.sum()} of {originals} sentences stand alone; try --all-sentences")


def run(arguments: Namespace) -> None:
    if arguments.scores and arguments.format != "json":
        raise RelisError("--scores needs --format json")
    request = request_from(arguments)
    options = {name: getattr(arguments, name) for name in ("reward", "agent", "seed")}
    summary = summarize(read_cluster(arguments), request=request, **options)
    _warn_if_starved(summary)
    if arguments.format == "html":
        from relis_gym.pages.report import render_report

        print(render_report(summary))
    elif arguments.format == "json":
        print(json_line(summary.to_dict(scores=arguments.scores)))
    else:
        print(as_text(summary))
