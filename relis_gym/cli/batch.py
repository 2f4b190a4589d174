"""`relis batch`."""

from argparse import Namespace

from relis_gym.batch import Settings, run_batch
from relis_gym.cli.summarize import summary_options
from relis_gym.support.errors import RelisError
from relis_gym.text.languages import check_language


def run(arguments: Namespace) -> None:

    if arguments.language:
        check_language(arguments.language)
    names = ("reward", "language", "column", "strict", "scores")
    settings = Settings(
        options=summary_options(arguments), **{n: getattr(arguments, n) for n in names}
    )
    failures = run_batch(
        arguments.corpus,
        arguments.out,
        settings,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    if failures:
        raise RelisError(
            f"{failures} of the clusters failed; see the error rows in {arguments.out}"
        )
