"""Groups against labels: themes, the counts beside quotations, and topics."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.metrics.pairwise import cosine_distances

from relis_gym.data.cluster import Cluster
from relis_gym.data.lines import json_rows
from relis_gym.data.request import Request
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    Row,
    Table,
    distinct,
    estimate,
    mean,
    paired_p,
    select,
)
from relis_gym.grouping.parts import UNPLACED
from relis_gym.grouping.themes import find_themes
from relis_gym.grouping.topics import find_stories
from relis_gym.meaning.encoders import choose_encoder, embed
from relis_gym.meaning.model_files import ENGLISH_ENCODER
from relis_gym.meaning.points import match
from relis_gym.metrics.statistics import format_p
from relis_gym.summarizing.summarize import summarize
from relis_gym.support import extras
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.journal import digest
from relis_gym.text.document import Document

# The counts beside a summary's quotations, against tables whose points are labelled.
#
# A quotation stands for that labelled point, of those that it makes, which most of its rows make.
#
#     true    of the rows counted beside a quotation, those that make its point
#     error   how far the count is from the number of rows that make that point, at most 100%
#     top     of a table's five commonest points, those that a counted quotation makes

FINE_TUNED = "Fine-tuned"
CHANCE = "Chance: as many rows, drawn at random"
ENCODERS = {
    FINE_TUNED: None,
    "The encoder as published": ENGLISH_ENCODER.name,
    "--encoder words": "words",
    CHANCE: None,
}
_TOP = 5


def _cells(setup: Setup, methods: Collection[str], if_missing: str) -> list[Row]:
    """`data` is a digest, so that a changed file is measured again."""
    if not setup.corpora or not all(Path(path).is_file() for path in setup.corpora):
        raise RelisError(if_missing)
    return [
        {"corpus": path, "data": digest("", [Path(path)]), "method": method}
        for path in setup.corpora
        for method in methods
    ]


def _counts_cells(setup: Setup, seeds: range) -> list[Row]:
    if_missing = "counts needs --corpus: a JSON Lines file with sentences and points"
    return _cells(setup, ENCODERS, if_missing)


def _counts_run(setup: Setup, corpus: str, data: str, method: str) -> Iterator[Row]:
    for number, table in enumerate(match.read_tables(corpus)[: setup.limit]):
        for figures in _measured(table, method):
            yield {"split": corpus, "cluster": number, **figures}


def _measured(table: match.Table, method: str) -> Iterator[Row]:
    """A row for each counted quotation, and for each of the commonest points."""
    row_of = np.array(table.rows)
    texts = table.documents or table.texts
    documents = [Document(text, "table", row=row) for row, text in enumerate(texts, 2)]
    cluster = Cluster.from_documents(documents)
    makers = [set(row_of[makes].tolist()) for makes in table.makes.T]
    rng = np.random.default_rng(0)
    quoted = set()
    for sentence in summarize(cluster, encoder=ENCODERS[method]).sentences:
        counted = set(cluster.document_of[list(sentence.supporters or ())].tolist())
        if len(counted) < 2:
            continue
        if method == CHANCE:
            others = np.delete(np.arange(len(documents)), sentence.document)
            counted = {sentence.document, *rng.choice(others, len(counted) - 1, False).tolist()}
        is_same = [text in sentence.text or sentence.text in text for text in table.texts]
        points = np.flatnonzero(table.makes[(row_of == sentence.document) & is_same].any(axis=0))
        quoted |= set(points.tolist())
        options = [makers[point] for point in points] or [{sentence.document}]
        rows = max(options, key=lambda rows: len(rows & counted))
        error = min(1, abs(len(counted) - len(rows)) / len(rows))
        yield {"true": 100 * len(rows & counted) / len(counted), "error": 100 * error}
    for point in sorted(range(len(makers)), key=lambda point: -len(makers[point]))[:_TOP]:
        yield {"top": 100 * (point in quoted)}


def _counts_report(rows: list[Row], out: Path) -> list[Table]:
    def cell(method: str, name: str) -> str:
        own, ours = ([r for r in select(rows, method=m) if name in r] for m in (method, FINE_TUNED))
        if not own:
            return ""
        test = (
            f" (p {format_p(paired_p(own, ours, name))})" if ours and method != FINE_TUNED else ""
        )
        return f"{mean(own, name):.1f}{test}"

    names = "true", "error", "top"
    body = [
        [method, *(cell(method, name) for name in names)] for method in distinct(rows, "method")
    ]
    note = f"In percent. Each p is from a t-test against {FINE_TUNED}, paired by table."
    return [Table("Counts", ["Method", "True", "Error", "Top"], body, note)]


COUNTS = Experiment(_counts_cells, _counts_run, _counts_report, seeds=1, needs_data=False)


# How well `--by topic` recovers clusters that were shuffled together.
#
# Each corpus is mixed afresh in several ways. A corpus whose clusters are already mixtures of
# another one's, as mixed-tac2010's are of news-tac2010's, is scored as it stands.

MIXTURES = 30
AS_GIVEN = "as given"
ONE_TOPIC = "one cluster"
# The fewest and most topics in a mixture, and the fewest and most documents of each.
RECIPES = {
    "2 to 9 topics of 1 to 10 documents": ((2, 9), (1, 10)),
    "6 unrelated documents": ((6, 6), (1, 1)),
}
_MOST_TOPICS = 15  # that the control tries

Mixture = tuple[Cluster, list[int]]  # with each document's true topic


def silhouette_control(cluster: Cluster) -> Ints:
    """Tf-idf and average linkage, cut where the silhouette is best. It never finds one topic."""
    texts = [document.text for document in cluster.documents]
    stop_words = "english" if cluster.language == "en" else None
    vectors = TfidfVectorizer(stop_words=stop_words, sublinear_tf=True).fit_transform(texts)
    distances = cosine_distances(vectors)
    cuts = [
        AgglomerativeClustering(k, metric="precomputed", linkage="average").fit_predict(distances)
        for k in range(2, min(len(texts), _MOST_TOPICS + 1))
    ]
    score = partial(silhouette_score, distances, metric="precomputed")
    return max(cuts, key=score, default=np.arange(len(texts)))


TOPIC_METHODS: dict[str, Callable[[Cluster], Ints]] = {
    "--by topic": find_stories,
    "without joining strays": partial(find_stories, join_strays=False),
    "tf-idf and silhouette": silhouette_control,
}


def true_topics(setup: Setup, split: str) -> dict[str, int] | None:
    """The topic of each text, if this split's clusters are mixtures of another split's."""
    for sources in setup.splits.values():
        topic_of = {d.text: n for n, cluster in enumerate(sources) for d in cluster.documents}
        found = [{topic_of.get(d.text) for d in c.documents} for c in setup.splits[split]]
        if sources is not setup.splits[split] and all(len(t) > 1 and None not in t for t in found):
            return topic_of
    return None


def mixtures(setup: Setup, split: str, mixture: str, seed: int) -> Iterator[Mixture]:
    """Folders of documents, each with the true topic of every document."""
    clusters = setup.splits[split]
    rng = np.random.default_rng(seed)
    if mixture == ONE_TOPIC:
        yield from ((cluster, [0] * len(cluster.documents)) for cluster in clusters)
    elif mixture == AS_GIVEN:
        topic_of = true_topics(setup, split) or {}
        yield from ((c, [topic_of[document.text] for document in c.documents]) for c in clusters)
    else:
        n_topics, n_documents = RECIPES[mixture]
        for _ in range(setup.limit or MIXTURES):
            documents = []
            labels = []
            for topic in rng.permutation(len(clusters))[: rng.integers(*n_topics, endpoint=True)]:
                own = clusters[topic].documents
                taken = rng.permutation(len(own))[: rng.integers(*n_documents, endpoint=True)]
                documents += [own[number] for number in taken]
                labels += [int(topic)] * len(taken)
            yield Cluster.from_documents(documents, language=clusters[0].language), labels


def _topics_cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"split": split, "mixture": mixture, "seed": seed}
        for split in setup.tested
        for mixture in ([AS_GIVEN] if true_topics(setup, split) else [ONE_TOPIC, *RECIPES])
        for seed in seeds
    ]


def _topics_run(setup: Setup, split: str, mixture: str, seed: int) -> Iterator[Row]:
    for number, (cluster, truth) in enumerate(mixtures(setup, split, mixture, seed)):
        for name, method in TOPIC_METHODS.items():
            index = adjusted_rand_score(truth, method(cluster))
            yield {"cluster": number, "grouping": name, "index": index, "exact": index == 1}


def _topics_report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for split in distinct(rows, "split"):
        for mixture in distinct(select(rows, split=split), "mixture"):
            scored = [select(rows, split=split, mixture=mixture, grouping=g) for g in TOPIC_METHODS]
            figures = [f"{estimate(own, 'index', 3)} ({mean(own, 'exact'):.0%})" for own in scored]
            body.append([split, mixture, *figures])
    note = "The mean adjusted Rand index, its 95% interval, and the share recovered exactly."
    return [Table("Topics", ["Corpus", "Mixture", *TOPIC_METHODS], body, note)]


TOPICS = Experiment(_topics_cells, _topics_run, _topics_report, seeds=1)


# Themes against people's labels, in JSON Lines whose rows hold `documents` and their `labels`.
#
# A row counts in the largest theme that holds it, and a row in no theme as a group of its own.
# Where a label ends in a side, as "service / negative" does, the mixing of sides is measured too.

OURS = "Themes"
_COMMONEST = 3  # labels, whose counts are checked


def themes(table: Cluster, encoder: str | None = None) -> Ints:
    """Each row's largest theme."""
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
    """Chance: groups of the same sizes as the themes, with their rows drawn at random."""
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
    """Each table of a JSON Lines file, with the label of every row."""
    for number, row in json_rows(Path(path)):
        texts = row.get("documents", "")
        labels = row.get("labels", "")
        if not (_are_strings(texts) and _are_strings(labels) and len(texts) == len(labels)):
            raise RelisError(f"line {number} of {path} needs documents, and a label for each")
        documents = (Document(text, path, row=place) for place, text in enumerate(texts, 2))
        yield Cluster.from_documents(documents), labels


def _are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def _themes_cells(setup: Setup, seeds: range) -> list[Row]:
    if_missing = "themes needs --corpus: a JSON Lines file with documents and labels"
    return _cells(setup, METHODS, if_missing)


def _themes_run(setup: Setup, corpus: str, data: str, method: str) -> Iterator[Row]:
    for number, (table, labels) in enumerate(list(labelled_tables(corpus))[: setup.limit]):
        yield {"split": corpus, "cluster": number, **measures(labels, METHODS[method](table))}


def _themes_report(rows: list[Row], out: Path) -> list[Table]:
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


THEMES = Experiment(_themes_cells, _themes_run, _themes_report, seeds=1, needs_data=False)
