"""The counts beside a summary's quotations, against tables whose points are labelled.

A quotation stands for that labelled point, of those that it makes, which most of its rows make.

true    of the rows counted beside a quotation, those that make its point
error   how far the count is from the number of rows that make that point, at most 100%
top     of a table's five commonest points, those that a counted quotation makes
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.keys import digest
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, paired_p, select
from relis_gym.meaning.model_files import ENGLISH_ENCODER
from relis_gym.meaning.points import match
from relis_gym.metrics.statistics import format_p
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document

OURS = "Fine-tuned"
CHANCE = "Chance: as many rows, drawn at random"
ENCODERS = {
    OURS: None,
    "The encoder as published": ENGLISH_ENCODER.name,
    "--encoder words": "words",
    CHANCE: None,
}
_TOP = 5


def cells(setup: Setup, seeds: range) -> list[Row]:
    if not setup.corpora or not all(Path(path).is_file() for path in setup.corpora):
        raise RelisError("counts needs --corpus: a JSON Lines file with sentences and points")
    return [
        {"corpus": path, "data": digest("", [Path(path)]), "method": method}
        for path in setup.corpora
        for method in ENCODERS
    ]


def run(setup: Setup, corpus: str, data: str, method: str) -> Iterator[Row]:
    """`data` is a digest, so that a changed file is measured again."""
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


def report(rows: list[Row], out: Path) -> list[Table]:
    def cell(method: str, name: str) -> str:
        own, ours = ([r for r in select(rows, method=m) if name in r] for m in (method, OURS))
        if not own:
            return ""
        test = f" (p {format_p(paired_p(own, ours, name))})" if ours and method != OURS else ""
        return f"{mean(own, name):.1f}{test}"

    names = "true", "error", "top"
    body = [
        [method, *(cell(method, name) for name in names)] for method in distinct(rows, "method")
    ]
    note = f"In percent. Each p is from a t-test against {OURS}, paired by table."
    return [Table("Counts", ["Method", "True", "Error", "Top"], body, note)]


COUNTS = Experiment(cells, run, report, seeds=1, needs_data=False)
