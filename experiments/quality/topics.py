"""How well `--by topic` recovers clusters that were shuffled together.

Each corpus is mixed afresh in several ways. A corpus whose clusters are already mixtures of another
one's, as mixed-tac2010's are of news-tac2010's, is scored as it stands.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.metrics.pairwise import cosine_distances

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, estimate, mean, select
from relis_gym.grouping.topics import find_stories
from relis_gym.support.arrays import Ints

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


METHODS: dict[str, Callable[[Cluster], Ints]] = {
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


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"split": split, "mixture": mixture, "seed": seed}
        for split in setup.tested
        for mixture in ([AS_GIVEN] if true_topics(setup, split) else [ONE_TOPIC, *RECIPES])
        for seed in seeds
    ]


def run(setup: Setup, split: str, mixture: str, seed: int) -> Iterator[Row]:
    for number, (cluster, truth) in enumerate(mixtures(setup, split, mixture, seed)):
        for name, method in METHODS.items():
            index = adjusted_rand_score(truth, method(cluster))
            yield {"cluster": number, "grouping": name, "index": index, "exact": index == 1}


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for split in distinct(rows, "split"):
        for mixture in distinct(select(rows, split=split), "mixture"):
            scored = [select(rows, split=split, mixture=mixture, grouping=g) for g in METHODS]
            figures = [f"{estimate(own, 'index', 3)} ({mean(own, 'exact'):.0%})" for own in scored]
            body.append([split, mixture, *figures])
    note = "The mean adjusted Rand index, its 95% interval, and the share recovered exactly."
    return [Table("Topics", ["Corpus", "Mixture", *METHODS], body, note)]


TOPICS = Experiment(cells, run, report, seeds=1)
