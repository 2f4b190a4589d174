"""Figures, drawn without a display or any global state."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.experiments.harness.tables import Row, distinct, interval, mean, select
from relis_gym.support import extras
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import write_atomically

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
