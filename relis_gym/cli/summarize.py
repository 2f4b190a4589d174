"""`relis summarize`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

import numpy as np

from relis_gym.cli import say
from relis_gym.cli.arguments import (
    add_format,
    add_paths,
    add_request,
    add_reward_and_agent,
    agent_from,
    request_from,
)
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.columns import Where, matching
from relis_gym.grouping.divisions import omitted_topics
from relis_gym.grouping.parts import Part, size_of
from relis_gym.output.text import as_text
from relis_gym.output.wording import Result, Sharing
from relis_gym.reward_models import make_reward
from relis_gym.summarizing.summarize import summarize
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.text.display import json_line


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis summarize`."""
    add_paths(parser)
    add_request(parser)
    add = parser.add_argument
    add("--by", metavar="topic|document|minutes|COLUMN", help="one summary for each group of these")
    subset = parser.add_mutually_exclusive_group()
    subset.add_argument(
        "--workspace", metavar="FILE", help="apply the choices that serve saved in this file"
    )
    subset.add_argument(
        "--where",
        action="append",
        default=[],
        type=_condition,
        metavar="COLUMN=VALUE",
        help="read only such rows; repeat it for further columns, or further values of one",
    )
    add_reward_and_agent(parser)
    add_format(parser, "text", "json", "html", "markdown", "csv")
    add("--scores", action="store_true", help="list every sentence's score in the JSON")


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals or not column.strip():
        raise ArgumentTypeError(f"must be COLUMN=VALUE, such as stars=1, not {text!r}")
    return column.strip().casefold(), value


def read_cluster(arguments: Namespace) -> Cluster:
    """The documents that the command names."""
    if arguments.example == bool(arguments.paths):
        raise RelisError("give files or folders to read, or else --example")
    if arguments.example:
        return Cluster.example()
    names = ("language", "column", "encoding", "strict")
    options = {name: getattr(arguments, name) for name in names}
    return Cluster.from_paths(arguments.paths, **options)


def run(arguments: Namespace) -> None:
    """Read the files, and print their summary or briefing."""
    if arguments.scores and arguments.format != "json":
        raise RelisError("--scores needs --format json")
    options = {"reward": arguments.reward, "agent": agent_from(arguments), "seed": arguments.seed}
    if arguments.features:
        options["reward"] = make_reward(arguments.reward, features=arguments.features)
    options["request"] = request_from(arguments)
    where: dict[str, list[str]] = {}
    for column, value in arguments.where:
        where.setdefault(column, []).append(value)
    cluster = read_cluster(arguments)
    if arguments.workspace:
        from relis_gym.pages.workspace import as_on_the_page

        cluster, options["request"], options["reward"] = as_on_the_page(
            arguments.workspace, cluster, options["request"], options["reward"]
        )
    result: Result
    if arguments.by is None:
        chosen = Part.of(cluster, np.flatnonzero(matching(cluster, where)))
        result = summarize(chosen.cluster, **options)
        _warn_if_starved(result)
        if silent := result.non_answers:
            say(f"no answer in {size_of(result.cluster, np.array(silent))}")
        if notice := omitted_topics(result.cluster, result.indices):
            say(f"{notice}; --by topic summarises each")
    else:
        from relis_gym.summarizing.briefing import brief

        result = brief(cluster, by=arguments.by, where=where, **options)
    print(_formatted(result, cluster, arguments, where))


def _formatted(result: Result, cluster: Cluster, arguments: Namespace, where: Where) -> str:
    if arguments.format == "text":
        return as_text(result)
    if arguments.format == "json":
        if isinstance(result, Summary):
            return json_line(result.to_dict(scores=arguments.scores))
        return json_line({"groups": [group.to_dict(scores=arguments.scores) for group in result]})
    sharing = Sharing.of(cluster, arguments.paths)
    if arguments.format == "markdown":
        from relis_gym.output.markdown import as_markdown

        return as_markdown(result, sharing)
    if arguments.format == "csv":
        from relis_gym.output.csv import as_csv

        return as_csv(result, sharing, where).removesuffix("\n")
    from relis_gym.pages.report import render_report

    return render_report(result, sharing=sharing)


def _warn_if_starved(summary: Summary) -> None:
    """Notes and chat seldom come in whole sentences, and the summary should not pass for all."""
    if summary.themes or summary.task.reward.mask:  # then few may be eligible by design
        return
    eligible = summary.task.rules.eligible
    originals = len({sentence.text for sentence in summary.cluster.sentences})
    if originals >= 10 and eligible.sum() < originals / 5:
        say(f"only {eligible.sum()} of {originals} sentences stand alone; try --all-sentences")
