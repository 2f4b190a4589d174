"""One self-contained page: the summary, what earned each sentence, the sources and the curve."""

from typing import Any

import numpy as np

from relis_gym.arrays import Floats
from relis_gym.pages.rendering import render, shown_documents
from relis_gym.summary import Summary

_CONCEPTS_SHOWN = 6
_POINTS = 60
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 392, 10, 130  # the plot's frame within its SVG


def concepts(summary: Summary) -> list[list[str]]:
    """For each sentence, the content grams that add most to the sentences before it."""
    reward, ngrams = summary.task.reward.coverage, summary.cluster.ngrams
    if reward is None or not reward.numbers_grams_as(ngrams):
        return [[] for _ in summary.indices]
    telling = ~(ngrams.stop[ngrams.first] | ngrams.stop[ngrams.last])
    found = []
    for size in range(len(summary.indices)):
        before, after = (reward.cells(summary.indices[:end]) for end in (size, size + 1))
        cells = np.setdiff1d(after, before)
        labels, named = list[str](), set[int]()
        for gram in reward.cell_gram[cells[np.argsort(-reward.gains[cells], kind="stable")]]:
            stems = {ngrams.first[gram], ngrams.last[gram]}
            if telling[gram] and not stems & named:
                labels.append(ngrams.label(gram))
                named |= stems
        found.append(labels[:_CONCEPTS_SHOWN])
    return found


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


def render_report(summary: Summary) -> str:
    return render(
        "report.html",
        summary=summary,
        language=summary.cluster.language,
        concepts=concepts(summary),
        curve=_curve(summary.agent.learning_curve) if summary.agent else None,
        documents=shown_documents(summary.cluster, summary.indices),
    )
