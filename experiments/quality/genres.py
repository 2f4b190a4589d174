"""ROUGE by corpus and by language, of the shipped rewards and of the concepts method retrained."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.experiment import ADDED, Experiment
from relis_gym.experiments.harness.methods import CONCEPTS, CONCEPTS_NOTE, DEFAULT
from relis_gym.experiments.harness.peers import sumy_summary
from relis_gym.experiments.harness.setup import Learnt, Setup, apart_from, deal, words_of
from relis_gym.experiments.harness.tables import (
    Row,
    Table,
    count_clusters,
    distinct,
    mean,
    paired_p,
    select,
)
from relis_gym.mdp.rules import make_rules
from relis_gym.meaning import bm25 as matching
from relis_gym.meaning.repeats import content_stems
from relis_gym.reward_models import RewardSpec, RougeReward, make_reward
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import Floats
from relis_gym.text.document import Passage
from relis_gym.text.readability import names_numbered_part

# Simple summarisers that any learnt one has to beat. All keep to the rules of eligibility.

_THRESHOLD = 0.1  # LexRank's
_DAMPING = 0.85  # LexRank's
_ITERATIONS = 60  # LexRank's


def best_first(cluster: Cluster, scores: Floats, words: int) -> str:
    """The best sentences that fit, in the order of the sources."""
    rules = make_rules(cluster, words, readable=True)
    chosen = rules.in_order(np.argsort(-scores, kind="stable"))
    return cluster.text(sorted(chosen))


def opening(cluster: Cluster) -> Floats:
    """The first document from its start, then the next."""
    return -np.arange(len(cluster.sentences), dtype=float)


def at_random(cluster: Cluster) -> Floats:
    """Seeded by the text, so that each cluster has its own draw."""
    return np.random.default_rng(int(cluster.fingerprint, 16)).random(len(cluster.sentences))


def _counts(cluster: Cluster) -> sparse.csr_array:
    bags = content_stems(cluster.ngrams)
    shape = bags.n_rows, len(cluster.ngrams.stems)
    return sparse.csr_array((bags.uses.astype(float), bags.item, bags.start), shape, copy=True)


def bm25(cluster: Cluster) -> Floats:
    """Each sentence's match with the query."""
    return matching.bm25(cluster, cluster.query or "")


def lexrank(cluster: Cluster) -> Floats:
    """Erkan and Radev (2004): PageRank among sentences whose tf-idf cosine passes a threshold."""
    counts = _counts(cluster)
    n = counts.shape[0]
    vectors = counts * np.log(n / (counts > 0).sum(axis=0).clip(1))
    vectors = sparse.csr_array(vectors / np.sqrt(vectors.power(2).sum(axis=1)).clip(1e-9)[:, None])
    links = ((vectors @ vectors.T) > _THRESHOLD).astype(float)
    rank = np.full(n, 1 / n)
    degree = links.sum(axis=1).clip(1)
    for _ in range(_ITERATIONS):
        rank = (1 - _DAMPING) / n + _DAMPING * (links @ (rank / degree))
    return rank


# The rows of the tables by corpus: a concepts model, its controls and its ablations.

_SIGNIFICANT = 0.05


class System(NamedTuple):
    summarise: Callable[[Cluster], str]
    applies: Callable[[Cluster], object] = lambda cluster: True  # to a corpus, if to any cluster


def by_reward(reward: RewardSpec, seed: int = 0, agent: str = "td", **options: Any) -> System:
    """The system that is `summarize` with these options."""
    return System(lambda c: summarize(c, reward=reward, agent=agent, seed=seed, **options).text)


def _by_scores(score: Callable[[Cluster], Floats], cluster: Cluster) -> str:
    return best_first(cluster, score(cluster), words_of(cluster))


BASELINES = {
    "Opening": System(partial(_by_scores, opening)),
    "Random": System(partial(_by_scores, at_random)),
    "LexRank": System(partial(_by_scores, lexrank)),
    "BM25": System(partial(_by_scores, bm25), lambda cluster: cluster.query),
}


def _without_structure(cluster: Cluster) -> Cluster:
    bare: dict[str, Any] = {"title": None, "date": None, "passages": (Passage(0),)}
    return replace(cluster, documents=tuple(replace(d, **bare) for d in cluster.documents))


def ablations(reward: RewardSpec, seed: int = 0) -> dict[str, System]:
    """The same model, denied one of its inputs or one of the rules."""
    whole = by_reward(reward, seed).summarise
    return {
        "No query": System(lambda c: whole(c.asked(known=c.known)), lambda c: c.query),
        "No known": System(lambda c: whole(c.asked(query=c.query)), lambda c: c.known),
        "No structure": System(lambda c: whole(_without_structure(c))),
        "All sentences": by_reward(reward, seed, readable=False),
    }


def scored(setup: Setup, system: System, clusters: Sequence[Cluster]) -> Iterator[Row]:
    """A row of ROUGE for the system's summary of each cluster."""
    for cluster in clusters:
        text = system.summarise(cluster)
        yield {
            "cluster": cluster.id,
            "points": names_numbered_part(text),
            **setup.rouge(text, cluster),
        }


def corpus_of(split: str) -> str:
    """A single corpus comes cut into folds, which these tables join again."""
    return "corpus" if split.startswith("fold ") else split


def by_corpus(title: str, rows: list[Row], methods: Sequence[str]) -> Table:
    """A line per corpus. The first method is the one that the others are tested against."""
    methods = [method for method in methods if select(rows, method=method)]
    body = []
    for corpus in distinct(rows, "corpus"):
        part = select(rows, corpus=corpus)
        runs = [select(part, method=method) for method in methods]
        body.append([corpus, str(count_clusters(part)), *(_cell(run, runs[0]) for run in runs)])
    first = methods[0] if methods else "the first"
    note = f"ROUGE-1 / ROUGE-2. † differs from {first} at p < {_SIGNIFICANT} by a paired t-test."
    return Table(title, ["Corpus", "n", *methods], body, note)


def _cell(runs: list[Row], first: list[Row]) -> str:
    def figure(metric: str) -> str:
        differs = runs is not first and paired_p(runs, first, metric) < _SIGNIFICANT
        return f"{mean(runs, metric):.2f}{'†' * differs}"

    return f"{figure('rouge1')} / {figure('rouge2')}" if runs else ""


# The concepts method, cross-validated: for the corpora that the shipped model was trained on.
#
# Each fold holds a third of every corpus, and one model is trained on the other two thirds of all.

_N_FOLDS = 3
# NIST's figures for the best participant, by the words that a corpus's name holds.
BEST_PARTICIPANTS = {"duc2006": "40.98 / 9.51", "duc2007": "37.03 / 11.19"}


def _folds_cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"fold": fold, "seed": seed} for seed in seeds for fold in range(_N_FOLDS)]


def _folds_run(setup: Setup, fold: int, seed: int) -> Iterator[Row]:
    split_of = {c: split for split in setup.development for c in setup.splits[split]}
    folds = deal(split_of, _N_FOLDS)
    if fold >= len(folds):
        return
    model = Learnt("concepts").trained_on(apart_from(folds[fold], split_of), seed, setup.models)
    systems = {CONCEPTS: by_reward(model, seed), **BASELINES, **ablations(model, seed)}
    for split in set(setup.development) & set(setup.tested):
        held_out = [cluster for cluster in folds[fold] if split_of[cluster] == split]
        for name, system in systems.items():
            if any(map(system.applies, setup.splits[split])):
                labels = {"method": name, "split": split, "corpus": corpus_of(split)}
                yield from (row | labels for row in scored(setup, system, held_out))


def _folds_report(rows: list[Row], out: Path) -> list[Table]:
    rows = sorted(rows, key=lambda row: row["corpus"])
    table = by_corpus("Three-fold cross-validation", rows, distinct(rows, "method"))
    quoted = [
        [*line, next((best for name, best in BEST_PARTICIPANTS.items() if name in line[0]), "")]
        for line in table.rows
    ]
    header = [*table.header, "Best participant (quoted)"]
    return [replace(table, header=header, rows=quoted, note=f"{table.note} {CONCEPTS_NOTE}")]


FOLDS = Experiment(_folds_cells, _folds_run, _folds_report, seeds=1)


# What a corpus loses when the model has seen nothing like it: each is left out in turn.

SEEN = "Half of it seen"
UNSEEN = "Left out"


def _unseen_genre_cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"split": split, "seed": seed} for seed in seeds for split in setup.tested]


def _unseen_genre_run(setup: Setup, split: str, seed: int) -> Iterator[Row]:
    """Every corpus is halved. The first halves train, and the second half of `split` is scored."""
    halves = {name: deal(clusters, 2) for name, clusters in setup.splits.items()}
    tested = [cluster for parts in halves.values() for cluster in parts[1]]
    systems = dict(BASELINES)
    for label, left_out in ((SEEN, None), (UNSEEN, split)):
        seen = [cluster for name in halves if name != left_out for cluster in halves[name][0]]
        model = Learnt("concepts").trained_on(apart_from(tested, seen), seed, setup.models)
        systems[label] = by_reward(model, seed)
    for name, system in systems.items():
        if any(map(system.applies, halves[split][1])):
            for row in scored(setup, system, halves[split][1]):
                yield row | {"method": name, "corpus": split}


def _unseen_genre_report(rows: list[Row], out: Path) -> list[Table]:
    return [by_corpus("Each corpus left out of training", rows, [UNSEEN, SEEN, *BASELINES])]


UNSEEN_GENRE = Experiment(_unseen_genre_cells, _unseen_genre_run, _unseen_genre_report, seeds=1)


# The shipped model against lead and LexRank at 250 words, by language. Made for MultiLing 2011.

WORDS = 250


def _languages_cells(setup: Setup, seeds: range) -> list[Row]:
    methods = ("Lead", "Lead, all sentences", "LexRank", DEFAULT)
    return [
        {"method": m, "split": split, "seed": seed}
        for m in methods
        for split in setup.tested
        for seed in (seeds if m == DEFAULT else seeds[:1])
    ]


def _languages_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    for cluster in setup.splits[split]:
        if method == "LexRank":
            text = sumy_summary(
                method, [d.text for d in cluster.documents], cluster.language, WORDS
            )
        else:
            agent = "td" if method == DEFAULT else "lead"
            readable = "all" not in method
            reward = "concepts-v2" if agent == "lead" else "default"  # whose rules suit Lead best
            asked: dict[str, Any] = {"words": WORDS, "readable": readable}
            text = summarize(cluster, reward=reward, agent=agent, seed=seed, **asked).text
        yield {
            "cluster": cluster.id,
            "language": cluster.language,
            **setup.rouge(text, cluster, WORDS),
        }


def _languages_report(rows: list[Row], out: Path) -> list[Table]:
    methods = distinct(rows, "method")
    body = []
    for language in sorted(distinct(rows, "language")):
        runs = [select(rows, language=language, method=method) for method in methods]
        body.append(
            [language, *(f"{mean(r, 'rouge1'):.2f} / {mean(r, 'rouge2'):.2f}" for r in runs)]
        )
    return [Table(f"ROUGE-1 / ROUGE-2 at {WORDS} words", ["Language", *methods], body)]


LANGUAGES = Experiment(_languages_cells, _languages_run, _languages_report, shipped=("default",))


# The shipped default on every corpus given, beside its controls and without each of its inputs.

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


def _genres_cells(setup: Setup, seeds: range) -> list[Row]:
    added = (*setup.rewards, *setup.agents)
    return [
        {"method": name, "split": split, "seed": seed} | ({ADDED: [name]} if name in added else {})
        for split in setup.tested
        for name, system in _systems(setup, 0).items()
        if any(map(system.applies, setup.splits[split]))
        for seed in (seeds[:1] if name in BASELINES else seeds)
    ]


def _genres_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    for row in scored(setup, _systems(setup, seed)[method], setup.splits[split]):
        yield row | {"corpus": corpus_of(split)}


def _genres_report(rows: list[Row], out: Path) -> list[Table]:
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
    _genres_cells,
    _genres_run,
    _genres_report,
    seeds=1,
    shipped=("default", "concepts-v2", "concepts-v1"),
    adds=("agent", "reward"),
)
