"""What the training corpora say about a gram, in all of them and in texts of the same style.

A style is a group of training clusters that use the commonest words at similar rates. Styles are
found without labels, and turn out to be genres.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.grams import Columns, Poolable, find_grams
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.storage import Arrays
from relis_gym.text.ngrams import number_stems

MEASURES = ("common", "kept", "kept over expected", "uses over expected", "cue")
COLUMNS = (*MEASURES, *(f"{measure} in style" for measure in MEASURES))
STEP = 1 / 24  # the table holds each measure as a byte, in multiples of this


class Entries(NamedTuple):
    """A cluster's grams as the lexicon knows them."""

    measures: Ints  # (COLUMNS, grams) in multiples of `STEP`
    strangeness: float  # the distance to the nearest style
    familiar: float  # the share of the cluster's tokens that it holds
    cues: Columns  # (sentences,) each: how much each one's wording is that of good sentences

    @classmethod
    def of(
        cls, cluster: Cluster, rows: Ints, pooled: Ints, styled: Ints, strangeness: float
    ) -> "Entries":
        """`pooled` and `styled` are tables of `MEASURES`, in which the grams have these `rows`."""
        ngrams = cluster.ngrams
        of_grams = np.concatenate([table.take(rows, axis=0).T for table in (pooled, styled)]).copy()
        column = dict(zip(COLUMNS, of_grams, strict=True))
        measures = {
            "cue": column["cue"],
            "cue in style": column["cue in style"],
            "warning in style": -column["cue in style"],
            "bigram cue in style": column["cue in style"] * ngrams.is_bigram,
            "kept in style": column["kept in style"],
            "familiar": (rows >= 0) / np.float32(STEP),
        }
        total, most = Poolable(measures).over(ngrams.bags)
        size = np.diff(ngrams.bags.start) + 5
        cues = {f"mean: {name}": STEP * values / size for name, values in total.items()}
        cues |= {f"most: {name}": STEP * most[name] for name in list(measures)[:3]}
        is_held = rows.take(ngrams.token_stem) >= 0
        return cls(of_grams, strangeness, np.count_nonzero(is_held) / max(len(is_held), 1), cues)

    def columns(self, grams: Ints) -> Columns:
        return dict(zip(COLUMNS, np.float32(STEP) * self.measures.take(grams, axis=1), strict=True))


@dataclass(frozen=True, eq=False)
class Lexicon:
    language: str
    stems: Sequence[str]  # the commonest first
    pairs: Ints  # rising keys, as `grams.pair_keys` makes them
    centres: Floats  # (styles, commonest stems) the root of each one's rate
    # For all styles and then for each: a row per stem, per pair, and for an unknown gram.
    table: Ints

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return number_stems(self.stems)

    def rows(self, cluster: Cluster) -> Ints:
        return find_grams(cluster.ngrams, self._numbers, self.pairs)

    def entries(self, cluster: Cluster) -> Entries:
        rows = self.rows(cluster)
        distances = self.distances(cluster, rows)
        style = int(distances.argmin())
        tables = self.table[0], self.table[1 + style]
        return Entries.of(cluster, rows, *tables, float(distances[style]))

    def distances(self, cluster: Cluster, rows: Ints) -> Floats:
        point = style_point(cluster, rows, self.centres.shape[1])
        return np.linalg.norm(self.centres - point, axis=1)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"pairs": self.pairs, "centres": self.centres, "table": self.table}
        return {"language": self.language, "stems": " ".join(self.stems)}, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        stems = header["stems"].split()
        pairs = arrays["pairs"]
        centres = arrays["centres"]
        if arrays["table"].shape != (len(centres) + 1, len(stems) + len(pairs) + 1, len(MEASURES)):
            raise ValueError("its arrays do not fit together")
        return cls(header["language"], stems, pairs, centres, arrays["table"])


def style_point(cluster: Cluster, rows: Ints, size: int) -> Floats:
    """The root of the rate of each of the lexicon's first `size` stems."""
    uses = profile(cluster).word_uses
    stem_rows = rows[: len(uses)]
    common = (stem_rows >= 0) & (stem_rows < size)
    return np.sqrt(np.bincount(stem_rows[common], uses[common], size) / max(uses.sum(), 1))


@once_per_cluster
def entries_of(cluster: Cluster, lexicon: Lexicon) -> Entries:
    """The cluster's grams in the lexicon, looked up once."""
    return lexicon.entries(cluster)
