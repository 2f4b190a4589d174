"""From saved rows to tables, intervals, tests and figures."""

import csv
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.experiments.harness.setup import REPORTING_YEAR, YEARS
from relis_gym.metrics.statistics import format_p, paired_test
from relis_gym.support import extras
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import write_atomically
from relis_gym.text.display import printable, spreadsheet_cell

Row = dict[str, Any]

INTERVALS = "± is the 95% t-interval over clusters, each averaged over the seeds."
SEED_SPREAD = "SD over seeds"
SAME_AS = "same documents as"  # in a row: the first cluster of its split that has its documents
# An underscore within a word, `<0.001` and a lone `&` mean nothing in Markdown.
_MARKUP = re.compile(r"[\\|*`~\[\]]|<(?!\d)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.splitlines())))


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    clusters: int | None = None  # how many it is measured on, if not all of the experiment's

    def stating(self, clusters: int, limit: int | None, remark: str = "") -> "Table":
        """With the number of clusters and any `--limit` in its title."""
        n = self.clusters or clusters
        facts = ", ".join([f"n = {n}"] * bool(n) + [f"--limit {limit}"] * bool(limit))
        title = f"{self.title} ({facts})" if facts else self.title
        return replace(self, title=title, note=f"{self.note} {remark}".strip())

    def markdown(self) -> str:
        def line(cells: Iterable[str]) -> str:
            return f"| {' | '.join(map(_escaped, cells))} |"

        grid = [line(self.header), "|---" * len(self.header) + "|", *map(line, self.rows)]
        parts = [f"**{_escaped(self.title)}**", "\n".join(grid), _escaped(self.note)]
        return "\n\n".join(filter(None, parts))

    def csv(self) -> str:
        buffer = StringIO()
        csv.writer(buffer).writerows(
            map(spreadsheet_cell, row) for row in (self.header, *self.rows)
        )
        return buffer.getvalue()


def select(rows: Iterable[Row], **wanted: Any) -> list[Row]:
    """The rows that have all of these values."""
    return [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]


def distinct(rows: Iterable[Row], key: str) -> list[Any]:
    """The values under `key`, in the order of their first use."""
    return list(dict.fromkeys(row[key] for row in rows if key in row))


def mean(rows: Iterable[Row], metric: str) -> float:
    """Of one metric over the rows."""
    return float(np.mean([row[metric] for row in rows]))


def by_cluster(rows: Iterable[Row], metric: str) -> dict[Any, float]:
    """Seeds are not independent samples of the data, so average them first."""
    values = defaultdict(list)
    for row in rows:
        values[row.get("split"), row["cluster"]].append(row[metric])
    return {cluster: float(np.mean(runs)) for cluster, runs in values.items()}


def _sources(rows: list[Row], clusters: Iterable[Any]) -> list[Any]:
    """For each key of `by_cluster`, what it shares with the others on the same documents."""
    shared = {(row.get("split"), row["cluster"]): row.get(SAME_AS) for row in rows}
    return [(split, shared[split, name] or name) for split, name in clusters]


def count_clusters(rows: Iterable[Row]) -> int:
    """How many different clusters the rows measure."""
    return len({(row.get("split"), row["cluster"]) for row in rows if "cluster" in row})


def interval(rows: Iterable[Row], metric: str) -> tuple[float, float]:
    """The mean over clusters and the half-width of its 95% interval."""
    rows = list(rows)
    values = by_cluster(rows, metric)
    above_zero = paired_test([*values.values()], np.zeros(len(values)), _sources(rows, values))
    return above_zero.difference, above_zero.interval[1] - above_zero.difference


def estimate(rows: Iterable[Row], metric: str, digits: int = 2) -> str:
    """A table's cell: the mean, with its interval if there is one."""
    centre, half = interval(rows, metric)
    return f"{centre:.{digits}f}" + ("" if np.isnan(half) else f" ± {half:.{digits}f}")


def paired_p(first: Iterable[Row], second: Iterable[Row], metric: str) -> float:
    """Two-tailed paired t-test over clusters."""
    first = list(first)
    a = by_cluster(first, metric)
    b = by_cluster(second, metric)
    shared = [cluster for cluster in a if cluster in b]
    if not shared:
        return np.nan
    return paired_test([a[c] for c in shared], [b[c] for c in shared], _sources(first, shared)).p


def seed_spread(rows: list[Row], metric: str, digits: int = 2) -> str:
    """The standard deviation between the seeds' means, which the interval over clusters omits."""
    means = [mean(select(rows, seed=seed), metric) for seed in distinct(rows, "seed")]
    return f"{np.std(means, ddof=1):.{digits}f}" if len(means) > 1 else ""


def comparison(
    title: str,
    rows: list[Row],
    metrics: dict[str, tuple[str, int]],
    *,
    against: str,
    published: dict[str, dict[str, str]] | None = None,
    note: str = "",
) -> list[Table]:
    """One table per split: each method's metrics (label, digits), tests and published figures.

    Where `against` has not been measured, the tests are against the first method that has.
    """
    tables = []
    for split in distinct(rows, "split"):
        part = select(rows, split=split)
        methods = distinct(part, "method")
        baseline = against if against in methods else methods[0]
        header = [
            "Method",
            *(label for label, _ in metrics.values()),
            "p",
            "n",
            "Seeds",
            SEED_SPREAD,
        ]
        body = [[method, *_compared(part, method, baseline, metrics)] for method in methods]
        quoted = {name: years[split] for name, years in (published or {}).items() if split in years}
        if quoted:
            body = [[*line, quoted.get(line[0], "")] for line in body]
            blank = [""] * (len(header) - 1)
            body += [[f"{m} (quoted only)", *blank, quoted[m]] for m in quoted if m not in methods]
            header.append("Published (quoted)")
        notes = f"{INTERVALS} p is from paired t-tests against {baseline}. {note}".strip()
        tables.append(
            Table(f"{title}, {split_name(split)}", header, body, notes, count_clusters(part))
        )
    return tables


def _compared(
    rows: list[Row], method: str, baseline: str, metrics: dict[str, tuple[str, int]]
) -> list[str]:
    runs = select(rows, method=method)
    others = select(rows, method=baseline)
    estimates = [estimate(runs, metric, digits) for metric, (_, digits) in metrics.items()]
    tests = [format_p(paired_p(runs, others, metric)) for metric in metrics if method != baseline]
    counts = count_clusters(runs), len(distinct(runs, "seed")) or 1
    spreads = [seed_spread(runs, metric, digits) for metric, (_, digits) in metrics.items()]
    return [*estimates, " / ".join(tests), *map(str, counts), " / ".join(filter(None, spreads))]


def split_name(split: str) -> str:
    """A split's heading, which says if its figures guided any choice."""
    if split not in YEARS:
        return split
    return f"DUC {split}" + ("" if split == REPORTING_YEAR else " (development figures)")


# Figures, drawn without a display or any global state.

_log = logging.getLogger(__name__)


class _NoAxis:
    """Takes every call and draws nothing, so that a report needs no second path."""

    def __getattr__(self, name: str) -> "_NoAxis":
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        return None


@contextmanager
def panels(path: Path, columns: int, rows: int = 1) -> Iterator[Any]:
    """A flat array of axes. One legend, taken from the first of them, stands below."""
    try:
        extras.require("plots", path.name)
    except RelisError as lack:
        _log.warning("%s", lack)
        yield [_NoAxis()] * (columns * rows)
        return
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(4.6 * columns, 6.5), 3.3 * rows + 0.7), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    yield axes
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(alpha=0.25)
    handles, labels = axes[0].get_legend_handles_labels()
    if labels:
        figure.legend(
            handles, labels, loc="outside lower center", ncols=min(len(labels), 5), frameon=False
        )
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    write_atomically(path, buffer.getvalue())


def curves(
    axis: Any, rows: list[Row], step: str, y: str, *, x: str | None = None, bands: bool = True
) -> None:
    """One line per method: the mean of `y` at each `step`, against that step or the mean of `x`."""
    for number, method in enumerate(distinct(rows, "method")):
        runs = select(rows, method=method)
        groups = [select(runs, **{step: value}) for value in sorted(distinct(runs, step))]
        xs = [mean(group, x or step) for group in groups]
        centres, halves = np.array([interval(group, y) for group in groups]).T
        style = {"color": f"C{number % 10}", "marker": "os"[number // 10 % 2], "markersize": 4}
        axis.plot(xs, centres, label=method, **style)
        if bands:
            axis.fill_between(
                xs, centres - halves, centres + halves, color=style["color"], alpha=0.15, lw=0
            )
