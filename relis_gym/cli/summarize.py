"""`relis summarize`."""

import sys
import textwrap
from argparse import Namespace
from shutil import get_terminal_size
from typing import Any

from relis_gym.cli import say
from relis_gym.data.cluster import Cluster
from relis_gym.summary import Summary, summarize
from relis_gym.support.errors import RelisError
from relis_gym.text.display import json_line, printable


def read_cluster(arguments: Namespace) -> Cluster:
    if arguments.example == bool(arguments.paths):
        raise RelisError("give files or folders to read, or else --example")
    if arguments.example:
        return Cluster.example()
    options = {name: getattr(arguments, name) for name in ("language", "column", "strict")}
    return Cluster.from_paths(arguments.paths, **options)


def summary_options(arguments: Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in ("words", "sentences", "agent", "seed")}
    return {**options, "readable": not arguments.all_sentences}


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
    summary = summarize(
        read_cluster(arguments), reward=arguments.reward, **summary_options(arguments)
    )
    _warn_if_starved(summary)
    if arguments.format == "html":
        from relis_gym.pages.report import render_report

        print(render_report(summary))
    elif arguments.format == "json":
        print(json_line(summary.to_dict(scores=arguments.scores)))
    else:
        print(as_text(summary))
