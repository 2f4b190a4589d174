"""Cheap signs that a sentence answers a question. None reads an answer, or runs a model."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.bm25 import bm25, query_shares, with_meaning
from relis_gym.support.arrays import Floats

CLUES = (
    "cosine",
    "BM25",
    "length",
    "position",
    "words shared",
    "pairs shared",
    "cosine before",
    "cosine after",
    "best cosine of its document",
    "best cosine",
    "most words shared",
    "words found",
    "standing",
    "is a statement",
    "has a figure",
    "documents",
)
_ENDS = tuple(".!。！")
_CLOSERS = "\"'”’)]"


def clues_of(cluster: Cluster, query: str, cosines: Floats, budget: int) -> Floats:
    """A row of `CLUES` for each sentence, given its cosine with the query. All are in [−1, 1]."""
    match, shares = bm25(cluster, query), query_shares(cluster, query)
    retrieval = with_meaning(match, cosines)
    opens_document = cluster.positions == 1
    best_of_document = np.full(len(cluster.documents), -1.0)
    np.maximum.at(best_of_document, cluster.document_of, cosines)
    texts = [sentence.text for sentence in cluster.sentences]
    clues = {
        "cosine": cosines,
        "BM25": match / (match.max() or 1),
        "length": cluster.lengths / budget,
        "position": 1 / cluster.positions,
        "words shared": shares.words,
        "pairs shared": shares.pairs,
        "cosine before": np.where(opens_document, 0, np.roll(cosines, 1)),
        "cosine after": np.roll(np.where(opens_document, 0, cosines), -1),
        "best cosine of its document": best_of_document[cluster.document_of],
        "best cosine": cosines.max(),
        "most words shared": shares.words.max(),
        "words found": shares.found,
        "standing": np.exp(retrieval - retrieval.max()),
        "is a statement": [text.rstrip(_CLOSERS).endswith(_ENDS) for text in texts],
        "has a figure": [any(map(str.isdigit, text)) for text in texts],
        "documents": 1 / len(cluster.documents),
    }
    columns = np.broadcast_arrays(*(clues[name] for name in CLUES))
    return np.column_stack(columns).astype(np.float32).clip(-1, 1)
