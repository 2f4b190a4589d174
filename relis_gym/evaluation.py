"""ROUGE of files of summaries against a corpus: means, intervals, and paired tests between them."""

import logging
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.data.corpus import scan_corpus
from relis_gym.data.lines import numbered_lines
from relis_gym.data.request import DEFAULT_WORDS
from relis_gym.metrics.rouge import MEASURES, RougeMetric, signature_of
from relis_gym.metrics.statistics import RESAMPLES, bootstrap_intervals, paired_test
from relis_gym.readers.source import decode_line
from relis_gym.readers.tables import json_row
from relis_gym.reward_models.provenance import (
    AGENTS_WITHOUT_REWARD,
    training_corpora,
    training_warning,
)
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.support.progress import track
from relis_gym.support.storage import Format, PathLike
from relis_gym.text.languages import detect_language

logger = logging.getLogger(__name__)

METRICS = ("rouge1", "rouge2", "rougeL")
SCORES = Format("scores", 1)


@dataclass(frozen=True)
class System:
    """One system's summaries by cluster id, and the rewards that chose them, None if unknown."""

    name: str
    summaries: Mapping[str, str]
    rewards: frozenset[str | None] = frozenset([None])

    @classmethod
    def read(cls, path: PathLike) -> "System":
        """JSON Lines with `id` and `summary`. The row of a failed cluster is an empty summary."""
        summaries: dict[str, str] = {}
        rewards = set()
        for number, line in numbered_lines(Path(path)):
            try:
                row = json_row(decode_line(line), number)
                name, text = _id_and_summary(row, number)
                if name in summaries:
                    raise RelisError(f"line {number} repeats the id {name}")
            except RelisError as error:
                raise RelisError(f"cannot read {path}: {error}") from error
            summaries[name] = text
            if row.get("agent") not in AGENTS_WITHOUT_REWARD:
                rewards.add(row["reward"] if isinstance(row.get("reward"), str) else None)
        return cls(str(path), summaries, frozenset(rewards))


def _id_and_summary(row: dict[str, Any], number: int) -> tuple[str, str]:
    text = row.get("summary", "" if "error" in row else None)
    if not isinstance(row.get("id"), str | int) or not isinstance(text, str):
        raise RelisError(f'line {number} needs an "id" and a "summary" text')
    return str(row["id"]), text


@dataclass(frozen=True, eq=False)
class Evaluation:
    systems: list[str]
    metrics: dict[str, RougeMetric]  # of each cluster, by id
    scores: Floats  # in percent: (systems, clusters, METRICS)
    measure: str = "recall"
    sources: Sequence[Hashable] | None = None  # equal for clusters with the same documents

    def report(self, system: int = 0, seed: int = 0) -> dict[str, Any]:
        scores = self.scores[system]
        intervals = bootstrap_intervals(scores, np.random.default_rng(seed), self.sources)
        signature = signature_of(self.metrics.values(), self.measure)
        return {
            **_by_metric(scores.mean(axis=0)),
            "intervals": _by_metric(intervals),
            "clusters": len(scores),
            "sources": len(set(self.sources or self.metrics)),
            "signature": f"{signature}|bootstrap:{RESAMPLES}|seed:{seed}",
        }

    def comparison(self, system: int, baseline: int = 0) -> dict[str, Any]:
        """Paired t-tests over the clusters. With one source, `p` and `interval` are None."""
        tests = {}
        for column, metric in enumerate(METRICS):
            own, others = self.scores[[system, baseline], :, column]
            test = paired_test(own, others, self.sources)
            tested = not math.isnan(test.p)
            tests[metric] = {
                "difference": round(test.difference, 3),
                "interval": [round(end, 3) for end in test.interval] if tested else None,
                "p": test.p if tested else None,
            }
        return {"file": self.systems[system], "baseline": self.systems[baseline], **tests}

    def rows(self) -> Iterator[dict[str, Any]]:
        for system, scores in zip(self.systems, self.scores, strict=True):
            for (name, metric), own in zip(self.metrics.items(), scores, strict=True):
                row = {"file": system, "id": name, "budget": metric.words}
                row |= dict(zip(METRICS, own.tolist(), strict=True))
                yield row if self.measure == "recall" else row | {"measure": self.measure}


def _by_metric(values: Floats) -> dict[str, Any]:
    return dict(zip(METRICS, values.round(3).tolist(), strict=True))


def score_systems(
    systems: Sequence[System],
    corpus: PathLike,
    *,
    words: int | None = None,
    wordnet: bool = False,
    measure: str = "recall",
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Evaluation:
    """Score the clusters that have references, at their own budgets unless `words` is given."""
    check_choice("measure", measure, MEASURES)
    references = {}
    budgets = {}
    all_ids = set()
    trained_on = set()
    problems = []
    sources = {}
    for entry in scan_corpus(corpus, columns=columns, encoding=encoding):
        all_ids.add(entry.id)
        if texts := entry.references():
            references[entry.id] = texts
            budgets[entry.id] = words or entry.budget or DEFAULT_WORDS
            sources[entry.id] = hash(frozenset(entry.texts or entry.files or [entry.id]))
            trained_on |= training_corpora(entry)
        elif entry.problem:
            problems.append(f"cluster {entry.id}: {entry.problem}")
            if any(system.summaries.get(entry.id) for system in systems):
                raise RelisError(problems[-1])
    if not references:
        raise RelisError(problems[0] if problems else f"{corpus} has no reference summaries")
    for system in systems:
        _refuse_any(references.keys() - system.summaries, f"{system.name} has no summary for")
        _refuse_any(system.summaries.keys() - all_ids, f"{system.name}: {corpus} has no")
    if unscored := len(all_ids) - len(references):
        cause = f" ({problems[0]})" if problems else ""
        logger.warning("%d of the clusters have no references and are left out%s", unscored, cause)
    _warn(systems, trained_on)

    metrics = {}
    scores = []
    for name, texts in track(references.items(), "scoring"):
        spoken = language or detect_language(texts)
        metrics[name] = metric = RougeMetric(words=budgets[name], language=spoken, wordnet=wordnet)
        try:
            scores.append([_scores(metric, measure, s.summaries[name], texts) for s in systems])
        except RelisError as error:
            raise RelisError(f"cluster {name}: {error}") from error
    percent = 100 * np.array(scores).swapaxes(0, 1)
    names = [system.name for system in systems]
    return Evaluation(names, metrics, percent, measure, list(sources.values()))


def evaluate(
    summaries: Mapping[str, str], corpus: PathLike, *, seed: int = 0, **options: Any
) -> dict[str, Any]:
    """The report on one system. `options` are those of `score_systems`."""
    return score_systems([System("the input", summaries)], corpus, **options).report(seed=seed)


def _scores(
    metric: RougeMetric, measure: str, summary: str, references: Sequence[str]
) -> list[float]:
    overlaps = [metric.overlap(summary, references, n) for n in (1, 2)]
    overlaps.append(metric.overlap_lcs(summary, references))
    return [getattr(overlap, measure) for overlap in overlaps]


def _refuse_any(ids: set[str], problem: str) -> None:
    if ids:
        more = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
        raise RelisError(f"{problem} cluster {min(ids)}{more}")


def _warn(systems: Iterable[System], trained_on: set[str]) -> None:
    for system in systems:
        if empty := sum(not text.strip() for text in system.summaries.values()):
            message = "%s: %d of the summaries are empty or failed, and score 0"
            logger.warning(message, system.name, empty)
        for reward in sorted(system.rewards, key=str):
            if warning := training_warning(reward, trained_on):
                logger.warning("%s: %s", system.name, warning)
