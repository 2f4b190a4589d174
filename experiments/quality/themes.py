"""Themes against people's labels, in JSON Lines whose rows hold `documents` and their `labels`.

A row counts in the largest theme that holds it, and a row in no theme as a group of its own. Where
a label ends in a side, as "service / negative" does, the mixing of sides is measured too.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from relis_gym.data.cluster import Cluster
from relis_gym.data.lines import json_rows
from relis_gym.data.request import Request
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.keys import digest
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, paired_p, select
from relis_gym.grouping.parts import UNPLACED
from relis_gym.grouping.themes import find_themes
from relis_gym.meaning.encoders import choose_encoder, embed
from relis_gym.meaning.model_files import ENGLISH_ENCODER
from relis_gym.metrics.statistics import format_p
from relis_gym.support import extras
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document

OURS = "Themes"
_COMMONEST = 3  # labels, whose counts are checked


def themes(table: Cluster, encoder: str | None = None) -> Ints:
    groups = np.full(len(table.documents), UNPLACED)
    for theme in find_themes(table.under(Request(encoder=encoder))).themes[::-1]:
        groups[theme.rows] = theme.number
    return groups


def bertopic_recipe(table: Cluster, smallest: int) -> Ints:
    """UMAP and HDBSCAN with BERTopic's settings, among which `smallest` is 10."""
    extras.require("topics", "BERTopic's recipe")
    from umap import UMAP

    vectors = embed(choose_encoder(None, [table.language]), [d.text for d in table.documents])
    umap = UMAP(15, n_components=5, min_dist=0.0, metric="cosine", random_state=0, n_jobs=1)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return HDBSCAN(smallest, copy=True).fit_predict(umap.fit_transform(vectors))


def shuffled(table: Cluster) -> Ints:
    return np.random.default_rng(0).permutation(themes(table))


METHODS: dict[str, Callable[[Cluster], Ints]] = {
    OURS: themes,
    "The encoder as published": partial(themes, encoder=ENGLISH_ENCODER.name),
    "--encoder words": partial(themes, encoder="words"),
    "BERTopic's recipe": partial(bertopic_recipe, smallest=10),
    "BERTopic's recipe, topics from 5 rows": partial(bertopic_recipe, smallest=5),
    "Chance: our themes, shuffled": shuffled,
}


def measures(labels: Sequence[str], groups: Ints) -> Row:
    """In percent."""
    is_placed = groups != UNPLACED
    apart = np.where(is_placed, groups, UNPLACED - np.arange(len(groups))).tolist()
    sizes = Counter(apart)
    errors = []
    for label, count in Counter(labels).most_common(_COMMONEST):
        homes = Counter(group for group, own in zip(apart, labels, strict=True) if own == label)
        errors.append(min(1, abs(sizes[homes.most_common(1)[0][0]] - count) / count))
    figures = {
        "agreement": adjusted_rand_score(labels, apart),
        "count error": np.mean(errors),
        "left out": 1 - is_placed.mean(),
    }
    if all(" / " in label for label in labels):
        sides = defaultdict[int, Counter[str]](Counter)
        for row in np.flatnonzero(is_placed).tolist():
            sides[apart[row]][labels[row].rpartition(" / ")[2]] += 1
        dissenting = sum(own.total() - max(own.values()) for own in sides.values())
        figures["two-sided"] = dissenting / max(is_placed.sum(), 1)
    return {name: 100 * figure for name, figure in figures.items()}


def labelled_tables(path: str) -> Iterator[tuple[Cluster, list[str]]]:
    for number, row in json_rows(Path(path)):
        texts = row.get("documents", "")
        labels = row.get("labels", "")
        if not (_are_strings(texts) and _are_strings(labels) and len(texts) == len(labels)):
            raise RelisError(f"line {number} of {path} needs documents, and a label for each")
        documents = (Document(text, path, row=place) for place, text in enumerate(texts, 2))
        yield Cluster.from_documents(documents), labels


def _are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def cells(setup: Setup, seeds: range) -> list[Row]:
    if not setup.corpora or not all(Path(path).is_file() for path in setup.corpora):
        raise RelisError("themes needs --corpus: a JSON Lines file with documents and labels")
    return [
        {"corpus": path, "data": digest("", [Path(path)]), "method": method}
        for path in setup.corpora
        for method in METHODS
    ]


def run(setup: Setup, corpus: str, data: str, method: str) -> Iterator[Row]:
    """`data` is a digest, so that a changed file is measured again."""
    for number, (table, labels) in enumerate(list(labelled_tables(corpus))[: setup.limit]):
        yield {"split": corpus, "cluster": number, **measures(labels, METHODS[method](table))}


def report(rows: list[Row], out: Path) -> list[Table]:
    def cell(corpus: str, method: str) -> str:
        runs, ours = (select(rows, corpus=corpus, method=name) for name in (method, OURS))
        names = [name for name in ("agreement", "count error", "two-sided") if name in runs[0]]
        figures = " / ".join(f"{mean(runs, name):.1f}" for name in names)
        test = f", p {format_p(paired_p(runs, ours, 'agreement'))}" if ours and runs != ours else ""
        return f"{figures} ({mean(runs, 'left out'):.0f}%{test})"

    corpora = distinct(rows, "corpus")
    body = [
        [name, *(cell(corpus, name) for corpus in corpora)] for name in distinct(rows, "method")
    ]
    note = (
        "Agreement / count error / two-sided. In brackets, the rows in no theme, and a paired "
        f"t-test of agreement against {OURS}."
    )
    return [Table("Themes", ["Method", *(Path(corpus).name for corpus in corpora)], body, note)]


THEMES = Experiment(cells, run, report, seeds=1, needs_data=False)
