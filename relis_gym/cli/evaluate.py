"""`relis evaluate`."""

import csv
import math
from argparse import ArgumentParser, Namespace
from io import StringIO
from pathlib import Path
from typing import Any

from relis_gym.cli.arguments import CORPUS_HELP, add_columns, add_common, add_format
from relis_gym.evaluation import METRICS, SCORES, Evaluation, System, score_systems
from relis_gym.metrics.rouge import MEASURES
from relis_gym.metrics.statistics import format_p
from relis_gym.support.storage import check_writable, write_atomically
from relis_gym.text.display import json_line, printable, spreadsheet_cell
from relis_gym.text.languages import check_language


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis evaluate`."""
    add = parser.add_argument
    add(
        "summaries",
        nargs="+",
        metavar="SUMMARIES",
        help="JSON Lines with id and summary; further files are tested against the first",
    )
    add("corpus", metavar="CORPUS", help=CORPUS_HELP)
    add("--wordnet", action="store_true", help="match irregular forms, as published figures do")
    add("--measure", choices=MEASURES, default="recall", help="of ROUGE (recall)")
    add("--per-cluster", metavar="FILE", help="write each cluster's scores, as JSON Lines or .csv")
    add_format(parser, "text", "json")
    add_columns(parser)
    add_common(parser)


def run(arguments: Namespace) -> None:
    """Score the summaries, and print the table."""
    if arguments.language:
        check_language(arguments.language)
    if arguments.per_cluster is not None:
        check_writable(arguments.per_cluster)
    names = ("words", "wordnet", "measure", "language", "columns", "encoding")
    options = {name: getattr(arguments, name) for name in names}
    systems = [System.read(path) for path in arguments.summaries]
    evaluation = score_systems(systems, arguments.corpus, **options)
    if arguments.per_cluster is not None:
        _write_scores(evaluation, Path(arguments.per_cluster))

    reports = [evaluation.report(number, arguments.seed) for number in range(len(systems))]
    comparisons = [evaluation.comparison(number) for number in range(1, len(systems))]
    if arguments.format == "text":
        print(_as_text(evaluation, reports, comparisons))
    elif comparisons:
        files = [{"file": s.name, **report} for s, report in zip(systems, reports, strict=True)]
        print(json_line({"systems": files, "comparisons": comparisons}))
    else:
        print(json_line(reports[0]))


def _as_text(
    evaluation: Evaluation, reports: list[dict[str, Any]], comparisons: list[dict[str, Any]]
) -> str:
    names = evaluation.systems
    clusters = reports[0]["clusters"]
    sources = reports[0]["sources"]
    scored = f"{clusters} clusters" + f" from {sources} sources" * (sources < clusters)
    lines = [f"Mean {evaluation.measure} in percent over {scored}, with 95% bootstrap intervals"]
    for name, report, comparison in zip(names, reports, [None, *comparisons], strict=True):
        lines += ["", printable(name)] if comparisons else []
        for metric in METRICS:
            low, high = report["intervals"][metric]
            line = f"ROUGE-{metric[-1]}  {report[metric]:6.2f}  ({low:.2f} to {high:.2f})"
            if comparison:
                line = f"{line:36}{_difference(comparison[metric])}"
            elif metric == "rougeL":
                line += "  summary-level"
            lines.append(line)
    if comparisons:
        baseline = printable(names[0])
        lines += ["", f"Differences from {baseline}, with p from two-sided paired t-tests"]
    return "\n".join([*lines, reports[0]["signature"]])


def _difference(test: dict[str, Any]) -> str:
    p = format_p(math.nan if test["p"] is None else test["p"])
    relation = "<" if p.startswith("<") else "="
    return f"{test['difference']:+6.2f}  p {relation} {p.lstrip('<')}"


def _write_scores(evaluation: Evaluation, path: Path) -> None:
    rows = [{**SCORES.stamp, **row} for row in evaluation.rows()]
    if path.suffix.lower() != ".csv":
        write_atomically(path, "".join(f"{json_line(row)}\n" for row in rows).encode())
        return
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows(map(spreadsheet_cell, row.values()) for row in rows)
    write_atomically(path, text.getvalue().encode())
