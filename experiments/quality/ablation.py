"""What each part of `concepts-v2` is worth: its inputs, the rules of eligibility, and arranging."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    both_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison, distinct, mean, select
from relis_gym.meaning.repeats import content_stems, retells
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.concepts.model import Boosts, ConceptsModel
from relis_gym.reward_models.concepts.training import ConceptSettings
from relis_gym.summarizing.summarize import summarize
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.text.readability import has_dangling_start, is_fragment
from relis_gym.text.sentences import has_open_quotation
from relis_gym.training import train

# The flaws of a summary that can be counted, with and without the rules of eligibility.


def flaws(summary: Summary) -> dict[str, bool]:
    """Which of the flaws that can be counted the summary has."""
    texts = [sentence.text for sentence in summary.sentences]
    cluster = summary.cluster
    stems = content_stems(cluster.ngrams)
    return {
        "Fragment": any(is_fragment(text, len(text.split()), 3) for text in texts),
        "Open quotation": any(map(has_open_quotation, texts)),
        "Dangling first word": any(
            has_dangling_start(text, cluster.language) and index - 1 not in summary.indices
            for index, text in zip(summary.indices, texts, strict=True)
        ),
        "Retold sentence": any(
            retells(stems.start, stems.item, *pair) for pair in combinations(summary.indices, 2)
        ),
        "Sentence under 10 words": any(len(text.split()) < 10 for text in texts),
        "Opens on no document's lead": bool(cluster.positions[summary.indices[0]] > 1),
    }


def _readability_cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"split": s, "readable": r, "seed": seed}
        for r in (True, False)
        for s in setup.tested
        for seed in seeds
    ]


def _readability_run(setup: Setup, split: str, readable: bool, seed: int) -> Iterator[Row]:
    reward = setup.model("concepts", split, seed)
    for cluster in setup.splits[split]:
        found = flaws(summarize(cluster, reward=reward, readable=readable, seed=seed))
        yield from (
            {"cluster": cluster.id, "flaw": flaw, "found": has} for flaw, has in found.items()
        )


def _readability_report(rows: list[Row], out: Path) -> list[Table]:
    body = [
        [
            flaw,
            *(f"{mean(select(rows, flaw=flaw, readable=r), 'found'):.1%}" for r in (True, False)),
        ]
        for flaw in distinct(rows, "flaw")
    ]
    note = "The first four are counted by those same rules, and miss what they miss."
    return [Table("Summaries with a flaw", ["Flaw", "With the rules", "Without"], body, note)]


READABILITY = Experiment(_readability_cells, _readability_run, _readability_report, seeds=1)


# What `concepts-v2` gives up to read as a text.

SHIPPED = ("concepts-v2",)  # the reward whose summaries are arranged
_CONTROL = "highest reward, in source order"
_ARRANGE = {_CONTROL: False, "arranged": True}


def _ordering_cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"method": method, "split": setup.reported, "seed": seed}
        for method in _ARRANGE
        for seed in seeds
    ]


def _ordering_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    for cluster in setup.splits[split]:
        summary = summarize(cluster, reward=SHIPPED[0], seed=seed, arrange=_ARRANGE[method])
        yield {
            "cluster": cluster.id,
            "utility": summary.utility,
            "quality": make_reward("quality")(summary.indices, cluster),
            **setup.rouge(summary.text, cluster),
        }


def _ordering_report(rows: list[Row], out: Path) -> list[Table]:
    metrics = ROUGE_METRICS | {"utility": ("concepts-v2", 4), "quality": ("quality", 4)}
    return comparison("Reading as a text", rows, metrics, against=_CONTROL)


ORDERING = Experiment(_ordering_cells, _ordering_run, _ordering_report, shipped=SHIPPED)


# What each part of the method is worth: train on one development split, test on the other.
#
# `genres` measures what the query, the known documents and the structure are worth.

ALL_SENTENCES = "all sentences"
_NATIVE_ONLY = ConceptSettings(portable_members=0)
# Rows that need a training of their own, with the arguments of `train`.
RETRAINED: dict[str, dict[str, Any]] = {
    "one network a stage, not three": {"settings": replace(_NATIVE_ONLY, members=1)},
    "no variations of the clusters": {"settings": replace(_NATIVE_ONLY, subsets=False)},
    "fine-tuned with --loss ce": {"settings": _NATIVE_ONLY, "loss": "ce"},
}


def _ablation_cells(setup: Setup, seeds: range) -> list[Row]:
    if len(setup.development) < 2:
        raise RelisError("the ablation needs two splits besides DUC 2004")
    tested = [split for split in setup.development if split in setup.tested]
    return [
        {"method": method, "split": split, "seed": seed}
        for method in (CONCEPTS, *RETRAINED)
        for split in tested
        for seed in seeds
    ]


def _adjusted(model: ConceptsModel) -> dict[str, ConceptsModel]:
    """Rows that share the first one's training."""
    return {
        "no lexicon, as in other languages": replace(
            model, lexicon=replace(model.lexicon, language="")
        ),
        "no boost for results": replace(model, boosts=Boosts(change=1)),
        "bigram weight 1": replace(model, bigram_weight=1.0),
        "bigram weight 4": replace(model, bigram_weight=4.0),
        ALL_SENTENCES: model,
    }


def _ablation_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    seen = setup.training(split, among=setup.development)
    model = train(seen, seed=seed, **RETRAINED.get(method, {}))
    assert isinstance(model, ConceptsModel)
    for name, reward in {method: model, **(_adjusted(model) if method == CONCEPTS else {})}.items():
        system = METHODS[CONCEPTS]._replace(readable=name != ALL_SENTENCES)
        for row in both_rows(setup, setup.splits[split], reward, system, seed):
            yield row | {"method": name}


def _ablation_report(rows: list[Row], out: Path) -> list[Table]:
    metrics = {"rho": RANKING_METRICS["rho"], **ROUGE_METRICS}
    return comparison("Ablation", rows, metrics, against=CONCEPTS, note=CONCEPTS_NOTE)


ABLATION = Experiment(_ablation_cells, _ablation_run, _ablation_report, seeds=1)
