"""The encoder that needs no model: texts are alike as far as they share rare words."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.rarity import rarity
from relis_gym.meaning.terms import document_stems
from relis_gym.support.arrays import Floats

_SIZE = 1024


@dataclass(frozen=True)
class WordEncoder:
    """Each stem adds its rarity to one place of the vector, with a sign, both from its hash."""

    language: str
    identity = "words"

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = np.zeros((len(texts), _SIZE), np.float32)
        worded = np.flatnonzero([any(map(str.isalnum, text)) for text in texts])
        if not len(worded):
            return vectors
        cluster = Cluster.from_sentences(
            [[texts[i]] for i in worded.tolist()], language=self.language
        )
        held = document_stems(cluster)
        hashes = np.array([zlib.crc32(stem.encode()) for stem in cluster.ngrams.stems])
        weights = rarity(cluster) * np.where(hashes // _SIZE % 2, 1, -1)
        places = worded[held.row], hashes[held.item] % _SIZE
        np.add.at(vectors, places, weights[held.item] * (1 + np.log(held.uses)))
        return vectors
