"""The scorer's second model for the items of minutes: a logistic regression on hashed words.

The encoder sees few examples of each way to record a decision or a task. Counting words learns
those sooner, and errs in other places, so an item's logit is a weighted mean of the two models'.
Each one's share is in the stored weights, and so the logits are simply added.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from scipy import sparse

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.reward_models.reader.labels import Labelled
from relis_gym.reward_models.reader.networks import BUCKETS, ITEMS
from relis_gym.support.arrays import Floats, offsets
from relis_gym.support.networks import Weights
from relis_gym.text.languages import stem_words
from relis_gym.text.speech import without_label
from relis_gym.text.words import find_tokens, fold_all

_OF_HEADING, _OF_NEIGHBOUR = 0.5, 0.4  # the length of their vectors, where a sentence's own is 1
_FEWEST_USES = 3  # of a term that gets a weight
_PRIOR_VARIANCE = 8.0
_SHARE = 1 / 3  # of an item's logit


def item_logits(weights: Weights, cluster: Cluster) -> Floats:
    """(sentences, items), to be added to the encoder's."""
    by_bucket = weights["words.weight"]
    return np.array([by_bucket[:, bucket] @ value for bucket, value in _terms(cluster)])


def with_words(weights: Weights, labelled: Sequence[Labelled]) -> Weights:
    """The networks' weights, with this model fitted and given its share."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    buckets, values = zip(*(row for own in labelled for row in _terms(own.cluster)), strict=True)
    starts = offsets(np.array(list(map(len, buckets))))
    entries = np.concatenate(values), np.concatenate(buckets), starts
    terms = sparse.csr_matrix(entries, shape=(len(buckets), BUCKETS))
    is_common = np.bincount(terms.indices, minlength=BUCKETS) >= _FEWEST_USES
    targets = np.concatenate([own.targets for own in labelled])

    by_bucket = np.zeros((len(ITEMS), BUCKETS))
    layer, bias = weights["outputs.weight"].copy(), weights["outputs.bias"].copy()
    for row, output in enumerate(ITEMS):
        has_label = ~np.isnan(targets[:, output])
        if len(set(targets[has_label, output])) < 2 or not is_common.any():
            continue
        model = LogisticRegression(C=_PRIOR_VARIANCE, solver="liblinear", random_state=0)
        model.fit(terms[has_label][:, is_common], targets[has_label, output])
        by_bucket[row, is_common] = _SHARE * model.coef_[0]
        layer[output] *= 1 - _SHARE
        bias[output] = (1 - _SHARE) * bias[output] + _SHARE * model.intercept_[0]
    return {**weights, "words.weight": by_bucket, "outputs.weight": layer, "outputs.bias": bias}


def _terms(cluster: Cluster) -> Iterator[tuple[list[int], list[float]]]:
    """For each sentence, the buckets of its terms and their values."""
    places = layout(cluster)
    texts = ["", *(without_label(sentence.text) for sentence in cluster.sentences), ""]

    @lru_cache(maxsize=8)  # each text is wanted three times, and a heading more often
    def stems(text: str) -> list[str]:
        return stem_words(fold_all(find_tokens(text)), "en")

    for before, text, after, section in zip(
        texts, texts[1:], texts[2:], places.section, strict=False
    ):
        words = ["^", *stems(text), "$" if text[-1:].isalnum() else text[-1:]]
        blocks = (
            ("", 1.0, [*words[1:], *map(" ".join, pairwise(words))]),
            ("#", _OF_HEADING, stems(places.headings[section])),
            ("<", _OF_NEIGHBOUR, stems(before)),
            (">", _OF_NEIGHBOUR, stems(after)),
        )
        buckets: list[int] = []
        values: list[float] = []
        for mark, length, terms in blocks:
            own = {crc32((mark + term).encode(errors="replace")) % BUCKETS for term in terms}
            buckets += own
            values += [length / (len(own) + 3) ** 0.5] * len(own)
        yield buckets, values
