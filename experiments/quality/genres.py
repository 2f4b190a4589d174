"""The shipped default on every corpus given, beside its controls and without each of its inputs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relis_gym.experiments.harness.experiment import ADDED, Experiment
from relis_gym.experiments.harness.methods import DEFAULT
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, select
from relis_gym.experiments.quality.systems import (
    BASELINES,
    System,
    ablations,
    by_corpus,
    by_reward,
    corpus_of,
    scored,
)
from relis_gym.reward_models import RougeReward, make_reward
from relis_gym.reward_models.concepts.model import ConceptsModel

CEILING = "Ceiling (reads the references)"
_NO_BOOST = "concepts-v2, no boost"
_ABLATIONS = (*ablations("default"), "No arranging")


def _without_boost() -> ConceptsModel:
    """On earnings calls, concepts-v2 owes its lead to a factor that was set by hand."""
    model = make_reward("concepts-v2")
    assert isinstance(model, ConceptsModel)
    return replace(model, boosts=model.boosts._replace(change=1))


def _systems(setup: Setup, seed: int) -> dict[str, System]:
    return {
        DEFAULT: by_reward("default", seed),
        "concepts-v2": by_reward("concepts-v2", seed),
        _NO_BOOST: by_reward(_without_boost(), seed),
        "concepts-v1": by_reward("concepts-v1", seed),
        **BASELINES,
        CEILING: by_reward(RougeReward(wordnet=setup.wordnet, joins=False), seed),
        **{reward: by_reward(reward, seed) for reward in setup.rewards},
        **{agent: by_reward("default", seed, agent) for agent in setup.agents},
        **ablations("default", seed),
        "No arranging": by_reward("default", seed, arrange=False),
    }


def cells(setup: Setup, seeds: range) -> list[Row]:
    added = (*setup.rewards, *setup.agents)
    return [
        {"method": name, "split": split, "seed": seed} | ({ADDED: [name]} if name in added else {})
        for split in setup.tested
        for name, system in _systems(setup, 0).items()
        if any(map(system.applies, setup.splits[split]))
        for seed in (seeds[:1] if name in BASELINES else seeds)
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    for row in scored(setup, _systems(setup, seed)[method], setup.splits[split]):
        yield row | {"corpus": corpus_of(split)}


def report(rows: list[Row], out: Path) -> list[Table]:
    systems = [method for method in distinct(rows, "method") if method not in _ABLATIONS]
    pointing = [
        [corpus, f"{mean(runs, 'points'):.0%}"]
        for corpus in distinct(rows, "corpus")
        if (runs := select(rows, corpus=corpus, method=DEFAULT))
    ]
    return [
        by_corpus("The default and its controls", rows, systems),
        by_corpus("The default without each part", rows, [DEFAULT, *_ABLATIONS]),
        Table("Summaries that name a figure, table or section", ["Corpus", DEFAULT], pointing),
    ]


GENRES = Experiment(
    cells,
    run,
    report,
    seeds=1,
    shipped=("default", "concepts-v2", "concepts-v1"),
    adds=("agent", "reward"),
)
