"""How well `quality` ranks rated summaries within a topic, cross-validated by topic."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.mdp.eligibility import eligibility
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models.relis.feature_sets import make_features
from relis_gym.reward_models.relis.fitting import LOSSES
from relis_gym.reward_models.relis.judged import Comparisons, compare, held_out_predictions
from relis_gym.reward_models.relis.judgements import Score, judgement_rows, read_judgements
from relis_gym.reward_models.relis.text_features import ORDER_FEATURE_NAMES, TEXT_FEATURE_NAMES
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError

_BROKEN = (
    "loose punctuation",
    "broken start",
    "broken end",
    "run together",
    "markup",
    "unclosed quotation or bracket",
)
_FEWEST_RANKED = 3
_NOTE = "Each learnt row is fitted five times, on four fifths of the topics."


def _cells(setup: Setup, seeds: range) -> list[Row]:
    if setup.judgements is None:
        raise RelisError("this experiment needs --judgements FILE, and its clusters as --corpus")
    return [{"seed": seed} for seed in seeds]


def _run(setup: Setup, seed: int) -> Iterator[Row]:
    scores = _linguistic_scores(setup)
    clusters = [cluster for split in setup.splits.values() for cluster in split]
    if setup.limit:
        scores = [score for score in scores if any(c.id == score.cluster_id for c in clusters)]
    clusters = sorted(
        (c for c in clusters if any(c.id == score.cluster_id for score in scores)),
        key=lambda cluster: cluster.id,
    )
    scores.sort(key=lambda score: score.cluster_id)  # as `compare` lists them
    judged = compare(clusters, scores, make_features("quality"), np.random.default_rng(seed))
    predictions = _learnt(judged) | _rules(scores, clusters[0].language)
    unbroken = ~judged.features[:, np.isin(TEXT_FEATURE_NAMES, _BROKEN)].any(axis=1)
    for split, among in (("all summaries", True), ("no broken sentences", unbroken)):
        for number, cluster in enumerate(clusters):
            rows = np.flatnonzero((judged.cluster == number) & among)
            if len(rows) >= _FEWEST_RANKED and np.ptp(judged.scores[rows]):
                for method, predicted in predictions.items():
                    rho = spearman(predicted[rows], judged.scores[rows])
                    place = {"split": split, "cluster": cluster.id, "summaries": len(rows)}
                    yield {**place, "method": method, "rho": rho}


def _linguistic_scores(setup: Setup) -> list[Score]:
    """In NIST's files, `content` is no linguistic quality, and a letter is a person."""
    rows = []
    for _, row in judgement_rows(str(setup.judgements)):
        if isinstance(row.get("scores"), dict):
            row["scores"].pop("content", None)
        if not (len(system := str(row.get("system"))) == 1 and system.isalpha()):
            rows.append(row)
    scores = read_judgements(rows)
    if not all(isinstance(one, Score) and isinstance(one.summary, str) for one in scores):
        raise RelisError("this experiment needs scores of summaries that are given as text")
    return [one for one in scores if isinstance(one, Score)]


def _learnt(judged: Comparisons) -> dict[str, Floats]:
    of_order = np.isin(TEXT_FEATURE_NAMES, ORDER_FEATURE_NAMES)
    variants = {
        "quality": (judged, "ce"),
        "without the order features": (replace(judged, features=judged.features * ~of_order), "ce"),
        "the order features alone": (replace(judged, features=judged.features * of_order), "ce"),
        **{f"with the loss {loss}": (judged, loss) for loss in LOSSES if loss != "ce"},
    }
    return {method: held_out_predictions(*variant) for method, variant in variants.items()}


def _rules(scores: list[Score], language: str) -> dict[str, Floats]:
    alone = [Cluster.from_texts(str(score.summary), language=language) for score in scores]
    found = map(eligibility, alone)
    return {
        "share of sentences that stand alone": np.array(
            [(e & ~needs_context).mean() for e, needs_context in found]
        ),
        "mean sentence length": np.array([summary.lengths.mean() for summary in alone]),
    }


def _report(rows: list[Row], out: Path) -> list[Table]:
    metrics = {"rho": ("Spearman's ρ within a topic", 3)}
    return comparison("Linguistic ratings", rows, metrics, against="quality", note=_NOTE)


RATINGS = Experiment(_cells, _run, _report, seeds=1)
