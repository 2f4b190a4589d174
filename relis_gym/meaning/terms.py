"""The terms by which texts are compared: the stems that can tell what a text is about."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.text.languages import stem_words


class SentenceTerms(NamedTuple):
    """A term is the number of a stem, or `praise` for any word of general approval."""

    held: Bags  # (sentences,)
    denied: Bags  # (sentences,) those of its terms that follow a negation
    praise: int  # the last term

    @property
    def n_terms(self) -> int:
        return self.praise + 1


@cache
def _word_list(kind: str, language: str) -> frozenset[str]:
    lists = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    return frozenset(stem_words(lists[kind].get(language, "").split(), language))


def listed_stems(cluster: Cluster, kind: str) -> Bools:
    """Which stems are in a list of words.toml."""
    stems = cluster.ngrams.stems
    return np.fromiter(
        map(_word_list(kind, cluster.language).__contains__, stems), bool, len(stems)
    )


@once_per_cluster
def subject_stems(cluster: Cluster) -> Bools:
    """All but stop words, fillers, negations, numbers and lone Latin letters."""
    ngrams = cluster.ngrams
    bare = [stem.isdigit() or (len(stem) == 1 and stem.isascii()) for stem in ngrams.stems]
    listed = listed_stems(cluster, "filler") | listed_stems(cluster, "negation")
    return ~(ngrams.stop | listed | np.array(bare, bool))


def token_documents(cluster: Cluster) -> Ints:
    return cluster.document_of[cluster.ngrams.token_sentence]


@once_per_cluster
def document_stems(cluster: Cluster) -> Bags:
    """How often each document uses each subject stem."""
    stems = cluster.ngrams.token_stem
    kept = subject_stems(cluster)[stems]
    return Bags.of(token_documents(cluster)[kept], stems[kept], len(cluster.documents))


@once_per_cluster
def sentence_terms(cluster: Cluster) -> SentenceTerms:
    ngrams, praise = cluster.ngrams, len(cluster.ngrams.stems)
    is_subject, is_negation = subject_stems(cluster), listed_stems(cluster, "negation")
    tokens = np.flatnonzero((is_subject | is_negation)[ngrams.token_stem])
    stem, sentence = ngrams.token_stem[tokens], ngrams.token_sentence[tokens]
    denied = np.zeros(len(tokens), bool)
    denied[1:] = is_negation[stem[:-1]] & (sentence[:-1] == sentence[1:])
    held = is_subject[stem]
    denied &= held
    term = np.where(listed_stems(cluster, "praise")[stem] & ~denied, praise, stem)
    n_sentences = len(cluster.sentences)
    return SentenceTerms(
        held=Bags.of(sentence[held], term[held], n_sentences),
        denied=Bags.of(sentence[denied], term[denied], n_sentences),
        praise=praise,
    )
