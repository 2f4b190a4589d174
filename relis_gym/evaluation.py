"""ROUGE of a file of summaries against a corpus, with bootstrap intervals."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.data.corpus import scan_corpus
from relis_gym.data.lines import numbered_lines
from relis_gym.readers.source import decode
from relis_gym.readers.tables import json_row
from relis_gym.reward_models import RougeMetric
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track
from relis_gym.support.storage import PathLike
from relis_gym.text.languages import detect_language

METRICS = ("rouge1", "rouge2", "rougeL")
_RESAMPLES = 1000


def read_summaries(path: PathLike) -> dict[str, str]:
    """JSON Lines with `id` and `summary`. A row of a failed cluster counts as an empty summary."""
    summaries = {}
    try:
        for number, line in numbered_lines(Path(path)):
            row = json_row(decode(line), number)
            text = row.get("summary", "" if "error" in row else None)
            if "id" not in row or not isinstance(text, str):
                raise RelisError(f'line {number} needs an "id" and a "summary" text')
            if str(row["id"]) in summaries:
                raise RelisError(f"line {number} repeats the id {row['id']}")
            summaries[str(row["id"])] = text
    except RelisError as error:
        raise RelisError(f"cannot read {path}: {error}") from error
    return summaries


def evaluate(
    summaries: Mapping[str, str],
    corpus: PathLike,
    *,
    words: int | None = None,
    wordnet: bool = False,
    language: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Mean recall in percent over the clusters with references, each of which needs a summary."""
    entries = {entry.id: entry for entry in scan_corpus(corpus)}
    references = {name: found for name, entry in entries.items() if (found := entry.references())}
    for entry in entries.values():
        if entry.problem and not entry.reference_files and summaries.get(entry.id):
            raise RelisError(f"cluster {entry.id}: {entry.problem}")
    if not references:
        raise RelisError(f"{corpus} has no reference summaries")
    for odd, problem in (
        (references.keys() - summaries.keys(), "no summary for"),
        (summaries.keys() - entries.keys(), f"{corpus} has no"),
    ):
        if odd:
            more = f" and {len(odd) - 1} more" if len(odd) > 1 else ""
            raise RelisError(f"{problem} cluster {min(odd)}{more}")

    base, languages, scores = RougeMetric(words=words or 100, wordnet=wordnet), set(), []
    for name, texts in track(references.items(), "scoring"):
        metric = replace(
            base,
            words=words or entries[name].budget or 100,
            language=language or detect_language(texts),
        )
        languages.add(metric.language)
        try:
            recalls = [metric.recall(summaries[name], texts, n) for n in (1, 2)]
        except RelisError as error:
            raise RelisError(f"cluster {name}: {error}") from error
        scores.append([*recalls, metric.recall_lcs(summaries[name], texts)])

    percent, rng = 100 * np.array(scores), np.random.default_rng(seed)
    means = [rng.choice(percent, len(percent)).mean(axis=0) for _ in range(_RESAMPLES)]
    intervals = np.percentile(means, [2.5, 97.5], axis=0).T.round(3).tolist()
    signature = replace(base, language="+".join(sorted(languages))).signature
    return {
        **dict(zip(METRICS, percent.mean(axis=0).round(3).tolist(), strict=True)),
        "intervals": dict(zip(METRICS, intervals, strict=True)),
        "clusters": len(scores),
        "signature": f"{signature}|bootstrap:{_RESAMPLES}|seed:{seed}",
    }
