"""A question against sentence-transformers with the same models, and a second one on many texts."""

import json
import os
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from time import perf_counter
from unittest.mock import patch

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.tables import Row
from relis_gym.experiments.speed.timing import (
    Bench,
    Job,
    python,
    race,
    result,
    texts_of,
    write_texts,
)
from relis_gym.meaning.model_files import ENGLISH_ENCODER, ENGLISH_RERANKER
from relis_gym.summarizing.summarize import summarize
from relis_gym.support import extras

_PEER = "sentence-transformers, retrieve and rerank"
# Like us it reranks 12 sentences. It is given them ready split.
_PEER_SCRIPT = f"""
import json, sys, torch
from sentence_transformers import CrossEncoder, SentenceTransformer

torch.set_num_threads(1)
encoder = SentenceTransformer({ENGLISH_ENCODER.name!r}, revision={ENGLISH_ENCODER.revision!r})
reranker = CrossEncoder({ENGLISH_RERANKER.name!r}, revision={ENGLISH_RERANKER.revision!r})

def answer(sentences, query):
    vectors = encoder.encode([query, *sentences], normalize_embeddings=True)
    best = (-vectors[1:] @ vectors[0]).argsort()[:12]
    return reranker.rank(query, [sentences[index] for index in best])

if __name__ == "__main__":
    answer(*json.load(open(sys.argv[1])))
"""
_SECOND_SCRIPT = """
import json, resource, sys, time
from relis_gym import Cluster, summarize

documents, queries = json.load(open(sys.argv[1]))
summarize(Cluster.example(), query="What will the wall cost?")
marks = [time.process_time()]
cluster = Cluster.from_sentences(documents)
for query in queries:
    summarize(cluster, query=query)
    marks.append(time.process_time())
print(json.dumps([marks, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))
"""
_OFF_TOPIC = "Which grapes grow best in a cold climate?"
_ONE_CORE = {"OMP_NUM_THREADS": "1", "RELIS_VECTORS": "off"}


def _question_about(cluster: Cluster) -> str:
    """In the words of an early sentence, so that it has an answer, and an easy one."""
    words = next(s.text for s in cluster.sentences if len(s.text.split()) > 12).split()
    return f"What about {' '.join(words[:8])}?"


def _ask_each(clusters: list[Cluster], queries: list[str]) -> None:
    for cluster, query in zip(clusters, queries, strict=True):
        summarize(texts_of(cluster), query=query)


def against_sentence_transformers(bench: Bench) -> Iterator[Row]:
    extras.require("neural", "the benchmark of questions")
    peer: dict = {"__name__": "peer"}
    exec(_PEER_SCRIPT, peer)
    clusters = bench.clusters[: bench.size(3, 1)]
    sentences = [[sentence.text for sentence in cluster.sentences] for cluster in clusters]
    asked = {
        "A question with an answer": list(map(_question_about, clusters)),
        "A question without one": [_OFF_TOPIC] * len(clusters),
    }
    with patch.dict(os.environ, _ONE_CORE):
        summarize(Cluster.example(), query="What will the wall cost?")
        for task, queries in asked.items():
            jobs: tuple[Job, Job] = (
                partial(_ask_each, clusters, queries),
                partial(list, map(peer["answer"], sentences, queries)),
            )
            ours, theirs = race(*jobs, rounds=1)
            yield result(task, ours / len(clusters), _PEER, theirs / len(clusters))

    query = _question_about(clusters[0])
    given = bench.scratch / "question.json"
    given.write_text(json.dumps([sentences[0], query]), "utf-8")
    folder = write_texts(texts_of(clusters[0]), bench.scratch / "in")
    ours, theirs = race(
        python("-m", "relis_gym", "summarize", folder, "--query", query, **_ONE_CORE),
        python("-c", _PEER_SCRIPT, given, HF_HUB_OFFLINE="1", **_ONE_CORE),
        rounds=1,
        clock=perf_counter,
    )
    yield result("A question with an answer, as a whole process", ours, _PEER, theirs)


def second_question(bench: Bench) -> Iterator[Row]:
    """The corpus is repeated up to the size, with a number that makes each sentence new."""
    size = bench.size(100_000, 100)
    texts = (s.text for c in bench.clusters for s in c.sentences)
    originals = list(texts)
    sentences = (f"{text} ({copy})" for copy in count() for text in originals)
    documents = [list(islice(sentences, 25)) for _ in range(size // 25)]
    given = bench.scratch / "questions.json"
    queries = [*map(_question_about, (bench.clusters[0], bench.clusters[-1])), _OFF_TOPIC]
    given.write_text(json.dumps([documents, queries]), "utf-8")
    cache = {"OMP_NUM_THREADS": "1", "RELIS_VECTORS": str(bench.scratch)}
    marks, peak = json.loads(python("-c", _SECOND_SCRIPT, given, **cache)().stdout)
    first, second, third = np.diff(marks).tolist()
    peer = f"the first, with reading them; the peak was {peak / 2**10:.0f} MiB"
    yield result(f"A second question on {size:,} sentences", second, peer, first)
    yield result("A third, which has no answer", third, peer, first)
