"""How time and memory grow with the input. It is synthetic, so these need no corpus."""

import csv
import json
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.data.synthetic import FUNCTION_WORDS, made_up_word, synthetic_cluster
from relis_gym.experiments.harness.tables import Row
from relis_gym.experiments.speed.sample_files import WRITERS
from relis_gym.experiments.speed.timing import (
    Bench,
    Job,
    race,
    race_apart,
    result,
    speed_experiment,
    write_texts,
)
from relis_gym.meaning.encoders import choose_encoder, embed
from relis_gym.pages.app import create_app, secret_digest
from relis_gym.pages.folder import Folder
from relis_gym.pages.rendering import key
from relis_gym.pages.workspace import Workspace
from relis_gym.summarizing.briefing import brief
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import offsets

SIZES = (100, 1000, 10_000, 100_000, 1_000_000)  # sentences
ROWS = (100, 1000)  # of a table, for each unit of `--limit`, which is 50 unless given

_VOCABULARY = 200_000
_FUNCTION_SHARE = 0.4
_SENTENCES_PER_DOCUMENT = 25
_SENTENCES_PER_PARAGRAPH = 5
_SUBJECTS = "battery screen zip strap lid handle charger app manual packaging delivery price"
_VERDICTS = (
    ["awful", "a letdown", "really poor", "useless", "worse than before", "not good"],
    ["superb", "a delight", "really good", "faultless", "better than before", "not bad"],
)
_WHO = [
    "",
    "I think ",
    "Honestly ",
    "My wife says ",
    "We found ",
    "For me ",
    "All agree ",
    "So far ",
]
_WHEN = "today lately now overall here again outdoors indoors"
_SPANS = ["days", "weeks", "months", "trips"]


def zipf_documents(sentences: int, seed: int) -> Iterator[str]:
    """Sentences of 10 to 30 words, drawn one by one, so that most bigrams are rare as in prose."""
    rng = np.random.default_rng(seed)
    content = np.array(list(map(made_up_word, range(min(_VOCABULARY, 20 * sentences)))), object)
    function = np.array(FUNCTION_WORDS, object)
    for start in range(0, sentences, _SENTENCES_PER_DOCUMENT):
        ends = offsets(rng.integers(10, 31, min(_SENTENCES_PER_DOCUMENT, sentences - start)))
        kind, place = rng.random((2, ends[-1]))
        common = function[(place * len(function)).astype(int)]
        rare = len(content) ** place
        words = np.where(kind < _FUNCTION_SHARE, common, content[rare.astype(int) - 1]).tolist()
        lines = (" ".join(words[a:b]).capitalize() for a, b in pairwise(ends.tolist()))
        yield "\n\n".join(f"{line}." for line in lines)


def synthetic_reviews(n_rows: int, seed: int) -> Iterator[tuple[int, str]]:
    """Stars, and about eleven words. Nearly all rows differ, and a tenth hold two opinions."""
    rng = np.random.default_rng(seed)

    def opinion(side: int) -> str:
        subject = rng.choice(_SUBJECTS.split())
        verdict = rng.choice(_VERDICTS[side])
        span = f"{rng.integers(2, 60)} {rng.choice(_SPANS)}"
        return f"the {subject} is {verdict} {rng.choice(_WHEN.split())} after {span}"

    for side in rng.integers(2, size=n_rows).tolist():
        text = rng.choice(_WHO) + opinion(side)
        text += f", but {opinion(1 - side)}" if rng.random() < 0.1 else ""
        yield 1 + 3 * side + int(rng.integers(2)), f"{text[0].upper()}{text[1:]}."


def scaling(bench: Bench, sizes: tuple[int, ...] = SIZES) -> Iterator[Row]:
    """Each size against the one before. `--limit` is how many are compared."""
    measured = []
    for size in sizes[: bench.limit and bench.limit + 1]:
        folder = write_texts(zipf_documents(size, 0), bench.scratch / str(size))
        (seconds,), peak = race_apart(_summary_of, folder)
        measured.append((f"sentence among {size:,}", seconds / size, peak))
    for (peer, theirs, _), (task, ours, peak) in pairwise(measured):
        yield result(f"A {task}", ours, f"a {peer}", theirs, peak)


def largest_cluster(bench: Bench) -> Iterator[Row]:
    """The last row of `scaling`."""
    return scaling(bench, SIZES[-2:] if bench.limit is None else SIZES[:2])


def _summary_of(folder: Path) -> list[Job]:
    summarize(Cluster.example())
    return [lambda: summarize(Cluster.from_paths(folder, language="en"))]


def briefing(bench: Bench) -> Iterator[Row]:
    """The themes of many short rows, against only encoding them."""
    for size in (rows * (bench.limit or 50) for rows in ROWS):
        path = bench.scratch / f"{size}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("stars", "review"), *synthetic_reviews(size, 0)])
        (encoding,), _ = race_apart(_encoding_of, path, RELIS_VECTORS=f"{path}.theirs")
        times, peak = race_apart(_briefings_of, path, RELIS_VECTORS=f"{path}.ours")
        for job, seconds in zip(("topic", "topic, again", "stars, again"), times, strict=True):
            yield result(f"{size:,} rows by {job}", seconds, "encoding alone", encoding, peak)


def _reviews_in(path: Path) -> Cluster:
    return Cluster.from_paths(path, column="review", language="en")


def _encoding_of(path: Path) -> list[Job]:
    texts = [document.text for document in _reviews_in(path).documents]
    return [partial(embed, choose_encoder(None, ["en"]), texts)]


def _briefings_of(path: Path) -> list[Job]:
    """From the file to JSON with every theme's rows. The later ones find the first's vectors."""

    def job(by: str) -> None:
        json.dumps([group.to_dict() for group in brief(_reviews_in(path), by=by)])

    choose_encoder(None, ["en"])
    brief(Cluster.example())[0].to_dict()
    return [partial(job, by) for by in ("topic", "topic", "stars")]


def interaction(bench: Bench) -> Iterator[Row]:
    """What a person waits for after changing the request, once a large folder is loaded."""
    cluster = synthetic_cluster(500 * (bench.limit or 40))
    for where, jobs in {"in Python": _by_function, "on the page": _on_page}.items():
        race(*jobs(synthetic_cluster(300)), rounds=1)  # compiling and importing are not timed
        first, *later = race(*jobs(replace(cluster)), rounds=1)  # a copy that knows nothing yet
        peer = f"the first summary of {len(cluster.sentences):,} sentences"
        for change, seconds in zip(("query", "length", "kept sentence"), later, strict=True):
            yield result(f"A new {change} {where}", seconds, peer, first)


def _changes(cluster: Cluster) -> tuple[str, int]:
    """A query and a sentence to keep, both from the middle of the documents."""
    middle = len(cluster.sentences) // 2
    return " ".join(cluster.sentences[middle - 1].text.split()[:5]), middle


def _by_function(cluster: Cluster) -> list[Job]:
    query, kept = _changes(cluster)
    return [
        lambda: summarize(cluster),
        lambda: summarize(cluster, query=query),
        lambda: summarize(cluster, query=query, words=150),
        lambda: summarize(cluster, query=query, words=150, keep=[kept]),
    ]


def _on_page(cluster: Cluster) -> list[Job]:
    query, kept = _changes(cluster)
    workspace = Workspace(cluster, Request(readable=True))
    workspace.remember_address(0, secret_digest("page"))
    client = create_app(workspace, Folder(lambda: cluster)).test_client()

    def post(action: str, **form: object) -> None:
        before = workspace.choices
        client.post(f"/page/{action}", data=form, follow_redirects=True)
        assert workspace.choices != before, "a refused change would be timed as a quick one"

    return [
        lambda: client.get("/page/"),
        lambda: post("ask", query=query, words=100),
        lambda: post("ask", query=query, words=150),
        lambda: post("sentence", keep=key(cluster.sentences[kept].text)),
    ]


def reader(kind: str, bench: Bench) -> Iterator[Row]:
    """From a file to its sentences, against a file of a tenth the size.

    Memory is the peak of Python's allocations, without those of C libraries.
    """
    suffix, write = WRITERS[kind]
    small, large = (bench.scratch / f"{name}{suffix}" for name in ("small", "large"))
    size = bench.limit or 2000
    small.write_bytes(write(_paragraphs(size)))
    large.write_bytes(write(_paragraphs(10 * size)))
    few = _count_sentences(small)  # imports the reader's library
    # Equal work on both sides: a short job would slip between garbage collections.
    jobs = partial(_count_sentences, large), lambda: list(map(_count_sentences, [small] * 10))
    ours, theirs = race(*jobs)
    tracemalloc.start()
    many = _count_sentences(large)
    memory = f"{tracemalloc.get_traced_memory()[1] // many:,} bytes each"
    tracemalloc.stop()
    task = f"{kind}: a sentence among {many:,}"
    yield result(task, ours / many, f"one among {few:,}", theirs / 10 / few, memory)


def _paragraphs(sentences: int) -> list[str]:
    texts = [f"{s.strip()}." for d in zipf_documents(sentences, 0) for s in d.split(".")[:-1]]
    starts = range(0, sentences, _SENTENCES_PER_PARAGRAPH)
    return [" ".join(texts[start : start + _SENTENCES_PER_PARAGRAPH]) for start in starts]


def _count_sentences(file: Path) -> int:
    return len(Cluster.from_paths(file, language="en").sentences)


SCALING = speed_experiment({"scaling": scaling}, needs_data=False)
BRIEFING = speed_experiment({"briefing": briefing}, needs_data=False)
INTERACTION = speed_experiment({"interaction": interaction}, needs_data=False)
READERS = speed_experiment({kind: partial(reader, kind) for kind in WRITERS}, needs_data=False)
