"""From raw text to a summary: against other tools, stage by stage, and under a long budget."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from time import process_time
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from relis_gym.data.cluster import Cluster
from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.experiments.harness import peers
from relis_gym.experiments.harness.tables import Row
from relis_gym.experiments.speed.timing import Bench, race, result, texts_of, write_texts
from relis_gym.readers import read_paths
from relis_gym.summarizing.summarize import summarize
from relis_gym.support import extras
from relis_gym.task import Task

WORDS = 100
_SOME_CLUSTERS = 10
_QUICK = "concepts-v2"  # which, like sumy and lede, runs no encoder


def against_peers(bench: Bench) -> Iterator[Row]:
    lexrank = partial(peers.sumy_summary, "LexRank")
    return _against({"sumy's LexRank": lexrank, "lede": peers.lede_summary}, bench.clusters)


def against_other_peers(bench: Bench) -> Iterator[Row]:
    methods = [method for method in peers.METHODS if method != "LexRank"]
    others = {f"sumy's {method}": partial(peers.sumy_summary, method) for method in methods}
    return _against(others, bench.clusters[:_SOME_CLUSTERS])


def against_an_encoder(bench: Bench) -> Iterator[Row]:
    extras.require("neural", "comparing with sentence-transformers")
    from relis_gym.support.pytorch import repeatable

    others = {"sentence-transformers with k-means": peers.k_means_summary}
    others["sumy's LexRank"] = partial(peers.sumy_summary, "LexRank")
    with patch.dict(os.environ, OMP_NUM_THREADS="1"), threadpool_limits(1), repeatable(0):
        yield from _against(others, bench.clusters[: bench.size(_SOME_CLUSTERS, 1)], "default")


def _against(
    others: dict[str, Any], clusters: list[Cluster], reward: str = _QUICK
) -> Iterator[Row]:
    def times(cluster: Cluster) -> list[float]:
        texts = texts_of(cluster)
        theirs = [partial(peer, texts, cluster.language, WORDS) for peer in others.values()]
        return race(partial(summarize, texts, reward=reward, words=WORDS), *theirs, rounds=1)

    times(Cluster.example())  # imports and models load once
    ours, *theirs = np.mean(list(map(times, clusters)), axis=0)
    for name, seconds in zip(others, theirs, strict=True):
        yield result(
            f"Raw text to summary by {reward}, mean of {len(clusters)}", ours, name, seconds
        )


def stages(bench: Bench) -> Iterator[Row]:
    """Each stage finds the analysis of the stages before it on the cluster, and adds its own."""
    spent = defaultdict[str, float](float)

    def timed(stage: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start = process_time()
        value = function(*arguments, **options)
        spent[stage] += process_time() - start
        return value

    summarize(Cluster.example())
    for number, original in enumerate(bench.clusters):
        folder = write_texts(texts_of(original), bench.scratch / str(number))
        documents = timed("reading", read_paths, [folder])
        cluster = timed("splitting", Cluster.from_documents, documents)
        timed("n-grams", getattr, cluster, "ngrams")
        reward = timed("reward", Task.create, cluster).reward
        timed("TD and ordering", summarize, cluster, reward=reward)
    for stage, seconds in spent.items():
        yield {"stage": stage, "seconds": seconds / len(bench.clusters)}


def long_budget(bench: Bench) -> Iterator[Row]:
    sentences = bench.size(2000, 200)
    texts = texts_of(synthetic_cluster(sentences))
    long = 5 * sentences
    short = sentences
    jobs = [partial(summarize, texts, words=words) for words in (long, short)]
    jobs[1]()
    ours, theirs = race(*jobs, rounds=bench.size(3, 1))
    yield result(f"--words {long} on {sentences:,} sentences", ours, f"--words {short}", theirs)
