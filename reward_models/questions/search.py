"""The candidates for a query, with all that the models make of them."""

from dataclasses import dataclass, replace

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.encoders import WORDS, choose_encoder, encoder_identity
from relis_gym.reward_models.questions.candidates import Retrieval, retrieve
from relis_gym.reward_models.questions.passages import document_languages, passages
from relis_gym.reward_models.questions.query import Query, read_query
from relis_gym.reward_models.questions.reranker import TunedReranker, multilingual_reranker
from relis_gym.support.arrays import Bools, Floats, Ints

ENGLISH = "english"
MULTILINGUAL = "multilingual"

_BY_WORDS = 30  # candidates, where no model reads them


@dataclass(frozen=True, eq=False)
class Search:
    cluster: Cluster
    query: Query
    level: str  # which models read it: ENGLISH, MULTILINGUAL or WORDS
    encoder: str  # its identity
    retrieval: Retrieval
    candidates: Ints  # in rising order
    logits: Floats  # (candidates,) by the reranker, or 0 without one

    def among(self, is_kept: Bools) -> "Search":
        """With only these of its candidates."""
        return replace(self, candidates=self.candidates[is_kept], logits=self.logits[is_kept])


def search(cluster: Cluster, reranker: TunedReranker, *, multilingual: bool = False) -> Search:
    """Retrieve and rerank. English gets the English models, unless `multilingual`."""
    query = read_query(cluster)
    if cluster.request.encoder == WORDS:
        retrieval = retrieve(cluster, query, None)
        candidates = np.sort(retrieval.ranked[:_BY_WORDS])
        return Search(cluster, query, WORDS, WORDS, retrieval, candidates, 0.0 * candidates)

    languages = [cluster.language, query.language, *np.unique(document_languages(cluster))]
    level = MULTILINGUAL if multilingual or set(languages) != {"en"} else ENGLISH
    encoder = choose_encoder(cluster.request.encoder, languages + [MULTILINGUAL] * multilingual)
    retrieval = retrieve(cluster, query, encoder)
    rerank = reranker if level == ENGLISH else multilingual_reranker
    candidates, logits = rerank(cluster, query, retrieval.ranked)
    found = Search(cluster, query, level, encoder_identity(encoder), retrieval, candidates, logits)
    return found.among(passages(cluster).is_original[candidates])
