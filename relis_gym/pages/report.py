"""One self-contained page: a summary or a briefing, why each sentence is there, and the sources."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from relis_gym.output.sharing import Sharing
from relis_gym.pages.concepts import concepts
from relis_gym.pages.rendering import render, result_context
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import Summary
from relis_gym.support.arrays import Floats

_POINTS = 60
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 392, 10, 130  # the plot's frame within its SVG


def _curve(returns: Floats) -> dict[str, Any] | None:
    if len(returns) < 2:
        return None
    bins = np.array_split(np.arange(len(returns)), min(_POINTS, len(returns)))
    mean = np.array([returns[part].mean() for part in bins])
    best = np.maximum.accumulate(returns)[[part[-1] for part in bins]]
    low, high = mean.min(), best.max()
    x = np.linspace(_LEFT, _RIGHT, len(bins))

    def points(values: Floats) -> str:
        y = _BOTTOM - (values - low) / (high - low or 1) * (_BOTTOM - _TOP)
        return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))

    return {"mean": points(mean), "best": points(best), "low": low, "high": high, "n": len(returns)}


def render_report(result: Summary | Sequence[Group], *, sharing: Sharing | None = None) -> str:
    if isinstance(result, Summary):
        heading, cluster, parts = "Summary", result.cluster, [(result.indices, result)]
        curve = _curve(result.agent.learning_curve) if result.agent else None
    else:
        heading, cluster, curve = "Briefing", result[0].cluster, None
        parts = [(group.indices, group.summary) for group in result if group.summary]
    tags = {
        index: labels
        for indices, summary in parts
        for index, labels in zip(indices, concepts(summary), strict=True)
    }
    context = result_context(result, sharing or Sharing.of(cluster, ()))
    return render("report.html", heading=heading, concepts=tags, curve=curve, **context)
