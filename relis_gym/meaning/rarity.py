"""How rare each word is in the language at large, as opposed to in the documents at hand.

The shipped table holds the share of news articles that use each common English stem. To count it
afresh, run `python -m relis_gym.meaning.rarity CORPUS > relis_gym/meaning/common_stems.json`.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.terms import document_stems
from relis_gym.support.arrays import Floats

COUNTED_LANGUAGE = "en"
_RAREST = 0.01  # every stem outside the table counts as this common
_LONGEST = 7  # letters


def rarity(cluster: Cluster) -> Floats:
    """A weight for each stem. Long words are the rare ones in any language."""
    stems = cluster.ngrams.stems
    weights = np.minimum(np.fromiter(map(len, stems), int, len(stems)), _LONGEST) ** 0.7
    if cluster.language != COUNTED_LANGUAGE:
        return weights
    shares = _shipped_shares()
    return weights * -np.log([shares.get(stem, _RAREST) for stem in stems])


@cache
def _shipped_shares() -> dict[str, float]:
    table = json.loads(Path(__file__).with_name("common_stems.json").read_text("utf-8"))
    return {stem: float(share) for share, stems in table.items() for stem in stems.split()}


def count_common_stems(clusters: Iterable[Cluster]) -> dict[str, str]:
    """Stems by the share of documents that hold them, rounded to a power of the root of two."""
    holders, n_documents = Counter[str](), 0
    for cluster in clusters:
        holders.update(cluster.ngrams.stems[stem] for stem in document_stems(cluster).item)
        n_documents += len(cluster.documents)
    by_share = defaultdict(list)
    for stem, count in holders.most_common():
        share = 2 ** (np.round(2 * np.log2(count / (n_documents + 1))) / 2)
        if share > 1.5 * _RAREST:
            by_share[f"{min(share, 0.7):.3f}"].append(stem)
    return {share: " ".join(sorted(stems)) for share, stems in by_share.items()}


if __name__ == "__main__":
    from relis_gym.data.corpus import read_corpus  # a summary reads no corpus

    print(json.dumps(count_common_stems(read_corpus(sys.argv[1])), indent=1))
