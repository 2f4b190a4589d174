"""`relis evaluate`."""

from argparse import ArgumentParser, Namespace

from relis_gym import evaluation
from relis_gym.cli import say
from relis_gym.cli.arguments import CORPUS_HELP, add_common, add_format
from relis_gym.text.display import json_line
from relis_gym.text.languages import check_language


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("summaries", metavar="SUMMARIES", help="JSON Lines with id and summary")
    add("corpus", metavar="CORPUS", help=CORPUS_HELP)
    add("--wordnet", action="store_true", help="match irregular forms, as published figures do")
    add_format(parser, "text", "json")
    add_common(parser)


def run(arguments: Namespace) -> None:
    if arguments.language:
        check_language(arguments.language)
    options = {name: getattr(arguments, name) for name in ("words", "wordnet", "language", "seed")}
    summaries = evaluation.read_summaries(arguments.summaries)
    if empty := sum(not text.strip() for text in summaries.values()):
        say(f"{empty} of the summaries are empty or failed, and score 0")
    report = evaluation.evaluate(summaries, arguments.corpus, **options)
    if arguments.format == "json":
        print(json_line(report))
        return
    print(
        f"Mean recall in percent over {report['clusters']} clusters, with 95% bootstrap intervals"
    )
    for metric, (low, high) in report["intervals"].items():
        variant = "  summary-level" if metric == "rougeL" else ""
        print(f"ROUGE-{metric[-1]}  {report[metric]:6.2f}  ({low:.2f} to {high:.2f}){variant}")
    print(report["signature"])
