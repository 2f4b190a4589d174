"""One self-contained page: the summary, what earned each sentence, the sources and the curve."""

from typing import Any

import numpy as np
import regex

from relis_gym.data.cluster import Cluster
from relis_gym.pages.rendering import render, shown_documents
from relis_gym.summary import Summary
from relis_gym.support.arrays import Floats
from relis_gym.text.words import TOKEN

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
    for size, sentence in enumerate(summary.indices):
        before, after = (reward.cells(summary.indices[:end]) for end in (size, size + 1))
        cells = np.setdiff1d(after, before)
        written = _as_written(summary.cluster, sentence)
        labels, named = list[str](), set[int]()
        for gram in reward.cell_gram[cells[np.argsort(-reward.gains[cells], kind="stable")]]:
            stems = {ngrams.first[gram], ngrams.last[gram]}
            if telling[gram] and not stems & named:
                labels.append(written[gram])
                named |= stems
        found.append(labels[:_CONCEPTS_SHOWN])
    return found


def _as_written(cluster: Cluster, sentence: int) -> dict[int, str]:
    """Each gram of a sentence as that sentence spells it."""
    ngrams, text = cluster.ngrams, cluster.sentences[sentence].text
    spans = [token.span() for token in regex.finditer(TOKEN, text)]
    uses = np.flatnonzero(ngrams.token_sentence[ngrams.use_token] == sentence)
    places = ngrams.use_token[uses] - ngrams.use_token[uses[0]]
    return {
        gram: text[spans[place][0] : spans[place + (gram >= len(ngrams.stems))][1]]
        for gram, place in zip(ngrams.use_gram[uses].tolist(), places.tolist(), strict=True)
    }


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
