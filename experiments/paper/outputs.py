"""Summaries that other systems wrote, scored as ours are. `table3` shows them where it finds them.

They lie in the DUC folder as `duc2004-systems/SYSTEM/CLUSTER.*`, one text file for each cluster.
"""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness.experiment import ADDED
from relis_gym.experiments.harness.methods import CONCEPTS, ROUGE_METRICS
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    Row,
    Table,
    count_clusters,
    distinct,
    estimate,
    mean,
    paired_p,
    select,
    split_name,
)
from relis_gym.metrics.statistics import format_p
from relis_gym.support.errors import RelisError
from relis_gym.support.journal import digest

_NOTE = (
    f"{INTERVALS} A lead is our ROUGE-1 / ROUGE-2 less the system's. "
    "p is from paired t-tests, with no correction for their number."
)


def _systems(setup: Setup, split: str) -> dict[str, Path]:
    if setup.duc is None:
        return {}
    folders = sorted(Path(setup.duc, f"duc{split}-systems").glob("[!.]*"))
    return {f"{folder.name} output": folder for folder in folders if folder.is_dir()}


def cells(setup: Setup) -> list[Row]:
    """One for each system whose summaries are found."""
    return [
        {"method": label, "split": split, "seed": 0, "files": digest("", sorted(folder.iterdir()))}
        for split in setup.tested
        for label, folder in _systems(setup, split).items()
    ]


def run(setup: Setup, method: str, split: str) -> Iterator[Row]:
    """The ROUGE of one system's summaries."""
    folder = _systems(setup, split)[method]
    files = {path.stem.lower(): path for path in sorted(folder.iterdir())}
    for cluster in setup.splits[split]:
        path = files.get(cluster.id.lower())
        if path is None:
            raise RelisError(f"{folder} has no summary of {cluster.id}")
        text = path.read_text("utf-8", errors="replace")
        yield {"cluster": cluster.id, **setup.rouge(text, cluster)}


def report(theirs: list[Row], ours: list[Row]) -> list[Table]:
    """Their scores, and how far each of ours leads."""
    ours = [row for row in ours if row["method"] in ("RELIS", CONCEPTS) or ADDED in row]
    return [
        _table(split, select(theirs, split=split), select(ours, split=split))
        for split in distinct(theirs, "split")
    ]


def _table(split: str, theirs: list[Row], ours: list[Row]) -> Table:
    methods = distinct(ours, "method")
    header = ["System", *(label for label, _ in ROUGE_METRICS.values())]
    for method in methods:
        header += [f"Lead of {method}", "p"]
    body = []
    for system in distinct(theirs, "method"):
        runs = select(theirs, method=system)
        line = [system, *(estimate(runs, metric) for metric in ROUGE_METRICS)]
        for method in methods:
            line += _lead(select(ours, method=method), runs)
        body.append(line)
    title = f"Other systems' outputs, {split_name(split)}"
    return Table(title, header, body, _NOTE, count_clusters(theirs))


def _lead(ours: list[Row], theirs: list[Row]) -> list[str]:
    leads = [f"{mean(ours, metric) - mean(theirs, metric):+.2f}" for metric in ROUGE_METRICS]
    tests = [format_p(paired_p(ours, theirs, metric)) for metric in ROUGE_METRICS]
    return [" / ".join(leads), " / ".join(tests)]
