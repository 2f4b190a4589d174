"""The default against labelled summaries and minutes, beside its controls and without each part."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.labelled import data_of, labelled_inputs
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison, distinct, select
from relis_gym.experiments.quality import genres
from relis_gym.mdp.reward import BoundReward, Reward
from relis_gym.mdp.rules import make_rules
from relis_gym.metrics.statistics import format_p
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.sentence_scorer import networks
from relis_gym.reward_models.sentence_scorer.labels import Labelled
from relis_gym.reward_models.sentence_scorer.model import JudgedDrafts, shipped_model
from relis_gym.summarizing.briefing import brief
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import Floats, pad

DEFAULT = "Default"
MINUTES = "minutes"
DRAFTS = "drafts"
_WORDS = 100
_ITEMS = {"Decisions": networks.DECISION, "Actions": networks.ACTION, "Open": networks.OPEN}
_METRICS = {
    "good": ("Good", 1),
    "covers": ("Covers", 1),
    "dangling": ("Dangling", 2),
    "words": ("Words", 0),
}
_NOTE = (
    "Good is the percentage of a summary's words that stand in a sentence labelled summary or "
    "also, and covers that of the labelled summary's sentences which it holds. Dangling counts its "
    "sentences that are labelled as needing context, and lack the sentence before them."
)

System = Callable[[Cluster], Sequence[int]]


@dataclass(frozen=True, eq=False)
class _OtherRules(Reward):
    """The default's table, under revised rules."""

    repeats: bool = False  # are allowed
    context: bool = True  # comes with a sentence that needs it
    surface: bool = False  # the rules of other rewards judge each sentence

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        bound = shipped_model().bind(cluster, words)
        if bound.mask is None:
            return bound
        if self.repeats:
            bound.conflicts = np.zeros((0, 2), np.int64)
        if not self.context:
            bound.mask = bound.mask._replace(needs_context=np.zeros_like(bound.mask.eligible))
        if self.surface:
            bound.mask = None
        return bound


def _by_reward(reward: RewardSpec, seed: int) -> System:
    return lambda cluster: summarize(cluster, reward=reward, words=_WORDS, seed=seed).indices


def _by_scores(score: Callable[[Cluster], Floats], cluster: Cluster) -> list[int]:
    order = np.argsort(-score(cluster), kind="stable")
    return make_rules(cluster, _WORDS, readable=True).in_order(order)


def _with(**changes: Any) -> Reward:
    model = shipped_model()
    return replace(model, settings=model.settings._replace(**changes))


def _systems(setup: Setup, seed: int) -> dict[str, System]:
    rewards: dict[str, RewardSpec] = {
        DEFAULT: "reader-v2",
        "With the judge": "reader-judged-v1",
        "concepts-v2": "concepts-v2",
        **{reward: reward for reward in setup.rewards},
        "No concepts": _with(concepts=0),
        "No cost of reading": _with(sentence_cost=0, word_cost=0),
        "No cost of faults": _with(fault_cost=0, fault_share=0),
        "Repeats allowed": _OtherRules(repeats=True),
        "No sentence needs context": _OtherRules(context=False),
        "All surface rules": _OtherRules(surface=True),
    }
    return {name: _by_reward(reward, seed) for name, reward in rewards.items()} | {
        "Opening": partial(_by_scores, genres.opening),
        "LexRank": partial(_by_scores, genres.lexrank),
        "Random": partial(_by_scores, genres.at_random),
    }


def _everyday_cells(setup: Setup, seeds: range) -> list[Row]:
    data = data_of(setup)
    methods = [*_systems(setup, 0), MINUTES, *[DRAFTS] * bool(setup.judgements)]
    return [{"method": method, "seed": seed, **data} for method in methods for seed in seeds]


def _everyday_run(setup: Setup, method: str, seed: int, data: str) -> Iterator[Row]:
    for labelled in labelled_inputs(setup):
        place = {"cluster": labelled.cluster.id, "split": Path(setup.corpora[0]).name}
        if method == MINUTES:
            yield from (place | row for row in _of_minutes(labelled))
        elif method == DRAFTS:
            yield from (place | row for row in _of_drafts(labelled))
        else:
            yield place | of_summary(labelled, _systems(setup, seed)[method](labelled.cluster))


def of_summary(labelled: Labelled, summary: Sequence[int]) -> Row:
    """The figures of `_METRICS`."""
    chosen = np.array(summary, int)
    marks = np.nan_to_num(labelled.targets)
    lengths = labelled.cluster.lengths[chosen]
    return {
        "good": 100 * lengths @ marks[chosen, networks.USEFUL] / lengths.sum(),
        "covers": 100 * marks[chosen, networks.SUMMARY].sum() / marks[:, networks.SUMMARY].sum(),
        "dangling": marks[chosen, networks.NEEDS_CONTEXT] @ ~np.isin(chosen - 1, chosen),
        "words": lengths.sum(),
    }


def _of_minutes(labelled: Labelled) -> Iterator[Row]:
    marks = labelled.targets[:, list(_ITEMS.values())]
    if np.isnan(marks).all():
        return
    given = [set(group.indices) for group in brief(labelled.cluster, by=MINUTES)]
    wanted = [set(np.flatnonzero(column == 1).tolist()) for column in marks.T]
    given.append(set().union(*given))
    wanted.append(set().union(*wanted))
    for heading, ours, theirs in zip([*_ITEMS, "Any"], given, wanted, strict=True):
        counts = {"right": len(ours & theirs), "given": len(ours), "labelled": len(theirs)}
        yield {"heading": heading, "counts": counts}


def _of_drafts(labelled: Labelled) -> Iterator[Row]:
    reward = shipped_model().with_judge().bind(labelled.cluster, _WORDS)
    if not isinstance(reward, JudgedDrafts):
        return
    for sentences, faults in labelled.drafts[1:]:  # the first is the labelled summary
        judged = reward.faults(pad([sentences]))[0]
        for sentence, fault, chance in zip(sentences, faults, judged, strict=True):
            alone = reward.table.expected_faults[sentence]
            yield {"fault": fault > 0, "The judge": chance, "The scorer alone": alone}


def _everyday_report(rows: list[Row], out: Path) -> list[Table]:
    of_summaries = [row for row in rows if "good" in row]
    tables = comparison("Summaries", of_summaries, _METRICS, against=DEFAULT, note=_NOTE)
    if items := select(rows, method=MINUTES):
        header = ["Heading", "Precision", "Recall", "F1", "Labelled"]
        body = [_accuracy(name, select(items, heading=name)) for name in [*_ITEMS, "Any"]]
        tables.append(Table("Minutes", header, body, clusters=len(items) // len(body)))
    if drafts := select(rows, method=DRAFTS):
        truth = [row["fault"] for row in drafts]
        body = [
            [name, f"{roc_auc_score(truth, [row[name] for row in drafts]):.3f}"]
            for name in ("The judge", "The scorer alone")
        ]
        tables.append(Table("Finding the faults of judged drafts", ["Model", "AUC"], body))
    return tables


def _accuracy(heading: str, rows: list[Row]) -> list[str]:
    total = sum((Counter(row["counts"]) for row in rows), Counter[str]())
    totals = total["given"], total["labelled"], (total["given"] + total["labelled"]) / 2
    shares = (f"{100 * total['right'] / max(each, 1):.1f}" for each in totals)
    return [heading, *shares, str(total["labelled"])]


EVERYDAY = Experiment(
    _everyday_cells,
    _everyday_run,
    _everyday_report,
    seeds=1,
    needs_data=False,  # it reads its corpus itself
    adds=("reward",),
    shipped=("default",),
)


# The table of the blind, model-labelled comparison.
#
# `verdicts.json` has a line for each of 80 inputs of `everyday-dev`: its id, and for each system
# the indices of its summary's sentences, a verdict and the faults. A model that had seen no code
# read the input and then its summaries, unnamed and in random order. All were shown alike, under
# the input's title and with each sentence's heading or speaker. Equal summaries were judged once.

_DEFAULT = "reader-v2"
_VERDICTS = {
    "forward": "Fit to pass on unedited",
    "edit": "Fit after deleting sentences",
    "no": "Of no use",
}
_FAULTS = ("missed", "dangling", "filler", "fragment", "repeat", "misleading")


def _judged_cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"method": "verdicts"}]


def _judged_run(setup: Setup, method: str) -> Iterator[Row]:
    for line in json.loads(Path(__file__).with_name("verdicts.json").read_bytes()):
        for system, judged in line["summaries"].items():
            yield {"cluster": line["id"], "system": system, **judged}


def _judged_report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for system in distinct(rows, "system"):
        own = select(rows, system=system)
        verdicts = [len(select(own, verdict=verdict)) for verdict in _VERDICTS]
        faults = [sum(fault in row["faults"] for row in own) for fault in _FAULTS]
        test = _sign_test(own, select(rows, system=_DEFAULT))
        body.append([system, *map(str, verdicts), test, *map(str, faults)])
    note = f"p is from a sign test of the verdicts against those of {_DEFAULT}."
    return [Table("Blind verdicts", ["Summary", *_VERDICTS.values(), "p", *_FAULTS], body, note)]


def _sign_test(these: list[Row], those: list[Row]) -> str:
    rank = list(_VERDICTS).index
    leads = [rank(b["verdict"]) - rank(a["verdict"]) for a, b in zip(these, those, strict=True)]
    wins = [lead > 0 for lead in leads if lead]
    return format_p(binomtest(sum(wins), len(wins)).pvalue) if wins else ""


JUDGED = Experiment(_judged_cells, _judged_run, _judged_report, seeds=1, needs_data=False)
