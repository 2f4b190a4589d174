"""`relis batch`."""

from argparse import ArgumentParser, Namespace

from relis_gym.batch import Settings, run_batch
from relis_gym.cli.arguments import (
    CORPUS_HELP,
    add_columns,
    add_request,
    add_reward_and_agent,
    agent_settings,
    job_count,
    request_from,
)
from relis_gym.support.errors import RelisError
from relis_gym.text.languages import check_language


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis batch`."""
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help=CORPUS_HELP)
    add("--out", required=True, metavar="FILE", help="JSON Lines; the same command resumes it")
    add("--format", choices=["json"], default="json", help="rows are always JSON")
    add("--jobs", type=job_count, default=1, metavar="N", help="processes; -1 is every core (1)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_columns(parser)
    add_request(parser)
    add_reward_and_agent(parser)
    add("--scores", action="store_true", help="list every sentence's score")


def run(arguments: Namespace) -> None:
    """Summarise the corpus, and fail if any of its clusters did."""
    if arguments.language:
        check_language(arguments.language)
    names = ("reward", "features", "agent", "seed", "language", "scores")
    options = {name: getattr(arguments, name) for name in (*names, "column", "encoding", "strict")}
    failures = run_batch(
        arguments.corpus,
        arguments.out,
        Settings(request=request_from(arguments), of_agent=agent_settings(arguments), **options),
        columns=arguments.columns,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    if failures:
        raise RelisError(
            f"{failures} of the clusters failed; see the error rows in {arguments.out}"
        )
