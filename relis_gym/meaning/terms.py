"""The terms by which texts are compared: the stems that can tell what a text is about."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.claims import is_negation
from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.text.languages import stem_words


@cache
def _filler_stems(language: str) -> frozenset[str]:
    lists = tomllib.loads(Path(__file__).with_name("fillers.toml").read_text("utf-8"))
    return frozenset(stem_words(lists.get(language, "").split(), language))


@once_per_cluster
def subject_stems(cluster: Cluster) -> Bools:
    """All but stop words, fillers, negations, numbers and lone Latin letters."""
    language, fillers = cluster.language, _filler_stems(cluster.language)

    def is_empty(stem: str) -> bool:
        is_bare = stem.isdigit() or (len(stem) == 1 and stem.isascii())
        return is_bare or stem in fillers or is_negation(stem, language)

    return ~(cluster.ngrams.stop | np.array(list(map(is_empty, cluster.ngrams.stems)), bool))


def token_documents(cluster: Cluster) -> Ints:
    return cluster.document_of[cluster.ngrams.token_sentence]


@once_per_cluster
def document_stems(cluster: Cluster) -> Bags:
    """How often each document uses each subject stem."""
    stems = cluster.ngrams.token_stem
    kept = subject_stems(cluster)[stems]
    return Bags.of(token_documents(cluster)[kept], stems[kept], len(cluster.documents))
