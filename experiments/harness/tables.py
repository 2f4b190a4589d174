"""From saved rows to tables, intervals and tests."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any

import numpy as np
from scipy import stats

from relis_gym.text.display import printable

Row = dict[str, Any]

INTERVALS = "± is the 95% t-interval over clusters, each averaged over the seeds."


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def markdown(self) -> str:
        def line(cells: Iterable[str]) -> str:
            escaped = (re.sub(r"([\\|*`\[\]]|<(?!\d))", r"\\\1", printable(cell)) for cell in cells)
            return f"| {' | '.join(escaped)} |"

        grid = [line(self.header), "|---" * len(self.header) + "|", *map(line, self.rows)]
        return "\n\n".join(
            filter(None, [f"**{printable(self.title)}**", "\n".join(grid), self.note])
        )

    def csv(self) -> str:
        buffer = StringIO()
        # A spreadsheet would run a corpus's name as a formula if it began like one.
        safe = (
            [re.sub(r"^(?=[=@]|[+-][^\d.])", "'", cell) for cell in row]
            for row in (self.header, *self.rows)
        )
        csv.writer(buffer).writerows(safe)
        return buffer.getvalue()


def select(rows: Iterable[Row], **wanted: Any) -> list[Row]:
    return [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]


def distinct(rows: Iterable[Row], key: str) -> list[Any]:
    return list(dict.fromkeys(row[key] for row in rows if key in row))


def mean(rows: Iterable[Row], metric: str) -> float:
    return float(np.mean([row[metric] for row in rows]))


def by_cluster(rows: Iterable[Row], metric: str) -> dict[Any, float]:
    """Seeds are not independent samples of the data, so average them first."""
    values = defaultdict(list)
    for row in rows:
        values[row.get("split"), row["cluster"]].append(row[metric])
    return {cluster: float(np.mean(runs)) for cluster, runs in values.items()}


def interval(rows: Iterable[Row], metric: str) -> tuple[float, float]:
    """The mean over clusters and the half-width of its 95% interval."""
    values = list(by_cluster(rows, metric).values())
    half = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1) if len(values) > 1 else np.nan
    return float(np.mean(values)), float(half)


def estimate(rows: Iterable[Row], metric: str, digits: int = 2) -> str:
    centre, half = interval(rows, metric)
    return f"{centre:.{digits}f}" + ("" if np.isnan(half) else f" ± {half:.{digits}f}")


def paired_p(first: Iterable[Row], second: Iterable[Row], metric: str) -> float:
    """Two-tailed paired t-test over clusters."""
    a, b = by_cluster(first, metric), by_cluster(second, metric)
    differences = np.array([a[cluster] - b[cluster] for cluster in a if cluster in b])
    if len(differences) < 2 or not np.ptp(differences):
        return np.nan
    return float(stats.ttest_1samp(differences, 0).pvalue)


def comparison(
    title: str,
    rows: list[Row],
    metrics: dict[str, tuple[str, int]],
    *,
    against: str,
    published: dict[str, dict[str, str]] | None = None,
) -> list[Table]:
    """One table per split: each method's metrics (label, digits), tests and published figures."""
    tables = []
    for split in distinct(rows, "split"):
        part = select(rows, split=split)
        quoted = {
            method: years[split] for method, years in (published or {}).items() if split in years
        }
        header = ["Method", *(label for label, _ in metrics.values()), "p"]
        body = []
        for method in dict.fromkeys([*distinct(part, "method"), *quoted]):
            runs, baseline = select(part, method=method), select(part, method=against)
            cells = [
                estimate(runs, metric, digits) if runs else ""
                for metric, (_, digits) in metrics.items()
            ]
            tests = [paired_p(runs, baseline, metric) for metric in metrics]
            shown = " / ".join(
                "<0.001" if p < 0.001 else f"{p:.3f}" for p in tests if not np.isnan(p)
            )
            label = method if runs else f"{method} (quoted only)"
            body.append([label, *cells, shown, *([quoted.get(method, "")] if quoted else [])])
        header += ["Published (quoted)"] * bool(quoted)
        note = f"{INTERVALS} p is from paired t-tests against {against}."
        tables.append(Table(f"{title}, {split_name(split)}", header, body, note))
    return tables


def split_name(split: str) -> str:
    development = " (development figures)" if split in {"2001", "2002"} else ""
    return f"DUC {split}{development}" if split.isdigit() else split
