"""What the concepts model learns from: the training clusters, and variations on them.

The variations pose what readers ask and corpora seldom hold: a few documents, one topic among
several, a keyword, an update, and a text that opens with its highlights.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sklearn.cluster import KMeans

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.reward_models.concepts.features import sentence_targets
from relis_gym.reward_models.concepts.grams import Poolable, pair_keys
from relis_gym.reward_models.concepts.lexicon import STEP, Entries, Lexicon, style_point
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.progress import track
from relis_gym.text.document import Document
from relis_gym.text.ngrams import number_stems
from relis_gym.text.sentences import split_sentences
from relis_gym.text.words import first_words

_OTHER_LENGTHS = 0.3  # the share of examples with another budget, which else would betray the genre
_FEWEST_DOCUMENTS = 4  # in a cluster that is worth taking apart
_RARE = 0.08  # a keyword is in at most this share of the sentences


@dataclass(frozen=True, eq=False)
class Example:
    cluster: Cluster
    references: tuple[str, ...]
    words: int
    source: int  # examples that share a document share this number
    weight: float = 1.0

    def reference_counts(self) -> Floats:
        """(references, grams) how often each reference holds each gram."""
        count_in = self.cluster.ngrams.count_in
        return np.array([count_in(first_words(text, self.words)) for text in self.references])


def sources_of(clusters: Sequence[Cluster]) -> list[int]:
    """A number for each cluster, the same for all that are linked by shared documents."""
    from scipy.sparse import coo_array, csgraph

    holder: dict[str, int] = {}
    links = [
        (number, holder.setdefault(document.text, number))
        for number, cluster in enumerate(clusters)
        for document in (*cluster.documents, *cluster.known)
        if len(document.text) > 200 or document is cluster.documents[0]
    ]
    graph = coo_array((np.ones(len(links)), np.array(links).T), (len(clusters), len(clusters)))
    return csgraph.connected_components(graph, directed=False)[1].tolist()


def plain_examples(clusters: Sequence[Cluster], words: int | None) -> list[Example]:
    """Many questions about one text teach less than as many texts, and weigh less."""
    sources = sources_of(clusters)
    examples = []
    questions = Counter(sources)
    analysed: dict[tuple[Document, ...], Cluster] = {}
    for cluster, source in zip(clusters, sources, strict=True):
        same = analysed.setdefault(cluster.documents, cluster)
        twin = same.asked(query=cluster.query, known=cluster.known)
        weight = np.sqrt(len(cluster.references) / questions[source])
        length = Request(words=words).words_for(cluster)
        examples.append(Example(twin, cluster.references, length, source, float(weight)))
    return examples


def varied(
    example: Example, peers: Sequence[Example], rng: np.random.Generator
) -> Iterator[Example]:
    """The example and its variations. `peers` are examples of the same style."""
    cluster = example.cluster
    found: list[tuple[Example | None, float]] = [(example, 1.0)]
    if len(cluster.documents) >= _FEWEST_DOCUMENTS and not cluster.known:
        general = replace(example, cluster=cluster.asked())
        found += [
            (general if cluster.query else None, 1.0),
            (_few_documents(general, rng), 0.25),
            (_among_others(example, peers, rng), 0.6),
            (_keyword(general, rng), 0.5),
            (_highlighted(general, rng) if rng.random() < 0.6 else None, 0.2),
            (_update(general, rng) if rng.random() < 0.5 else None, 0.3),
        ]
    elif not cluster.query and not cluster.known and rng.random() < 0.25:
        found += [(_keyword(example, rng), 0.5), (_highlighted(example, rng), 0.2)]
        found += [(_among_others(example, peers, rng) if rng.random() < 0.3 else None, 0.5)]
    for variation, weight in found:
        if variation is not None:
            factor = np.exp(rng.uniform(-0.7, 0.5)) if rng.random() < _OTHER_LENGTHS else 1
            words = max(1, round(example.words * factor))
            yield replace(variation, words=words, weight=example.weight * weight)


def _of_documents(example: Example, documents: Sequence[Document]) -> Cluster:
    return Cluster.from_documents(documents, language=example.cluster.language)


def _with_sentences(cluster: Cluster) -> list[Document]:
    return [cluster.documents[number] for number in np.unique(cluster.document_of)]


def _few_documents(example: Example, rng: np.random.Generator) -> Example:
    """Sometimes only their openings, since people also bring very short texts."""
    cluster = example.cluster
    documents = []
    longest = rng.choice([4, 10, np.inf, np.inf])
    for number in rng.permutation(np.unique(cluster.document_of))[: rng.choice([1, 1, 2, 3, 5])]:
        last = np.flatnonzero((cluster.document_of == number) & (cluster.positions <= longest))[-1]
        document = cluster.documents[number]
        documents.append(replace(document, text=document.text[: cluster.sentences[last].end]))
    return replace(example, cluster=_of_documents(example, documents))


def _highlighted(example: Example, rng: np.random.Generator) -> Example:
    """One document with its best sentences moved to the top, as a list or under "Summary"."""
    cluster = _few_documents(example, rng).cluster
    shares = (replace(example, cluster=cluster).reference_counts() > 0).mean(axis=0)
    own = np.flatnonzero(cluster.document_of == cluster.document_of[0])
    worth = sentence_targets(cluster, shares)[own].sum(axis=1)
    best = own[np.argsort(-worth)[: np.clip(len(own) // 2, 1, rng.integers(2, 6))]]
    top, rest = (
        [cluster.sentences[i].text for i in part] for part in (best, np.setdiff1d(own, best))
    )
    if rng.random() < 0.7:
        opening = "\n".join(f"- {text.rstrip('.')}" for text in top)
    else:
        opening = f"Summary\n\n{' '.join(top)}\n\nDetails"
    paragraphs = [" ".join(rest[start : start + 3]) for start in range(0, len(rest), 3)]
    document = Document("\n\n".join([opening, *paragraphs]), "highlighted")
    references = (example.references[0], " ".join(top))
    return replace(example, cluster=_of_documents(example, [document]), references=references)


def _among_others(
    example: Example, peers: Sequence[Example], rng: np.random.Generator
) -> Example | None:
    """Its documents shuffled among those of other topics, and asked for by a title."""
    drawn = (peers[index] for index in rng.permutation(len(peers))[: rng.integers(1, 6)])
    others = [
        d for peer in drawn if peer.source != example.source for d in peer.cluster.documents[:10]
    ]
    query = example.cluster.query or _title(example, rng)
    if not others or not query:
        return None
    if rng.random() < 0.7:
        query = next(split_sentences(query, example.cluster.language))[0]
    documents = [*example.cluster.documents, *others]
    mixed = _of_documents(example, [documents[index] for index in rng.permutation(len(documents))])
    return replace(example, cluster=mixed.asked(query=query))


def _title(example: Example, rng: np.random.Generator) -> str:
    """A few of the words that both the documents and the references dwell on."""
    ngrams = example.cluster.ngrams
    n = len(ngrams.stems)
    wanted = example.reference_counts().mean(axis=0)[:n] * ~ngrams.stop
    weight = wanted * np.sqrt(np.bincount(ngrams.token_stem)) * rng.lognormal(0, 0.5, n)
    best = np.argsort(-weight)[: rng.integers(2, 5)]
    return " ".join(ngrams.spellings[stem] for stem in best if weight[stem])


def _sentences(example: Example) -> list[list[str]]:
    language = example.cluster.language
    return [[text for text, _, _ in split_sentences(r, language)] for r in example.references]


def _keyword(example: Example, rng: np.random.Generator) -> Example | None:
    """A rare word or two as the query, and what the references say with them as the answer."""
    ngrams = example.cluster.ngrams
    n = len(ngrams.stems)
    sentences = _sentences(example)
    rare = ~ngrams.stop & (np.bincount(ngrams.token_stem) <= 1 + _RARE * ngrams.bags.n_rows)
    holds = {text: (ngrams.count_in(text)[:n] > 0) & rare for part in sentences for text in part}
    candidates = [np.flatnonzero(held) for held in holds.values() if held.any()]
    if not candidates:
        return None
    stems = rng.permutation(candidates[rng.integers(len(candidates))])[: rng.choice([1, 1, 2, 3])]
    answers = [" ".join(text for text in part if holds[text][stems].any()) for part in sentences]
    cluster = example.cluster.asked(query=" ".join(ngrams.spellings[stem] for stem in stems))
    return replace(example, cluster=cluster, references=tuple(filter(None, answers)))


def _update(example: Example, rng: np.random.Generator) -> Example | None:
    """Some documents as known, and the references without what those tell as well as the rest."""
    documents = _with_sentences(example.cluster)
    if len(documents) < 2:
        return None
    cut = int(rng.integers(1, len(documents)))
    known = _of_documents(example, documents[:cut])
    fresh = _of_documents(example, documents[cut:])

    def told(cluster: Cluster, text: str) -> int:
        return int((cluster.ngrams.count_in(text)[cluster.ngrams.has_content] > 0).sum())

    answers = [
        " ".join(text for text in part if told(fresh, text) > told(known, text))
        for part in _sentences(example)
    ]
    if not any(answers):
        return None
    return replace(
        example, cluster=fresh.asked(known=known), references=tuple(filter(None, answers))
    )


# Counting the lexicon. An example reads the counts of the other folds, never of its own references.
#
# Leaving out one cluster at a time would not do: a count that is lower exactly when the reference
# holds the gram gives the label away.

FOLDS = 5
_FEWEST_SOURCES = 4
_STYLE_WORDS = 80
_MOST_STYLES = 7
_SOURCES_PER_STYLE = 40
_SOURCES, _KEPT, _EXPECTED, _USES, _RATE, _QUALITY = range(6)


class Evidence:
    def __init__(self, examples: Sequence[Example], rng: np.random.Generator) -> None:
        firsts = list({example.source: example for example in reversed(examples)}.values())
        self._blank = _vocabulary(firsts)
        points = [style_point(x.cluster, self._blank.rows(x.cluster), _STYLE_WORDS) for x in firsts]
        styles = int(np.clip(len(firsts) // _SOURCES_PER_STYLE, 1, _MOST_STYLES))
        found = KMeans(styles, n_init=10, random_state=int(rng.integers(2**31))).fit(points)
        self._blank = replace(self._blank, centres=found.cluster_centers_)
        sources = [example.source for example in firsts]
        self.style = dict(zip(sources, found.labels_.tolist(), strict=True))
        self._fold = dict(
            zip(sources, (rng.permutation(len(firsts)) % FOLDS).tolist(), strict=True)
        )

        n_rows = len(self._blank.stems) + len(self._blank.pairs) + 1
        self._sums = np.zeros((FOLDS, styles, n_rows, 6), np.float32)
        self._sizes = np.zeros((FOLDS, styles))
        questions = Counter(example.source for example in examples)
        for example in track(examples, "counting"):
            place = (self._fold[example.source], self.style[example.source])
            share = 1 / questions[example.source]
            self._sums[place][self._blank.rows(example.cluster)] += share * _evidence(example)
            self._sizes[place] += share
        self._sums[:, :, -1] = 0
        self._table = cache(self._measured)

    def lexicon(self) -> Lexicon:
        styles = range(len(self._blank.centres))
        tables = [self._table(None, tuple(styles)), *(self._table(None, (s,)) for s in styles)]
        return replace(self._blank, table=np.stack(tables))

    def entries(self, example: Example, *, as_new_style: bool = False) -> Entries:
        """With `as_new_style`, as if no text of the example's style had been counted."""
        rows = self._blank.rows(example.cluster)
        fold = self._fold[example.source]
        distances = self._blank.distances(example.cluster, rows)
        hidden = self.style[example.source] if as_new_style and len(distances) > 1 else None
        styles = tuple(style for style in range(len(distances)) if style != hidden)
        nearest = min(styles, key=distances.__getitem__)
        tables = self._table(fold, styles), self._table(fold, (nearest,))
        return Entries.of(example.cluster, rows, *tables, float(distances[nearest]))

    def _measured(self, left_out: int | None, styles: tuple[int, ...]) -> Ints:
        """The lexicon's `MEASURES`, each shrunk towards its value for an unknown gram."""
        parts = [(fold, style) for fold in range(FOLDS) if fold != left_out for style in styles]
        sums = np.sum([self._sums[part] for part in parts], axis=0)
        n_sources = max(sum(self._sizes[part] for part in parts), 1)
        sums[sums[:, _SOURCES] < 1.5] = 0
        sources, kept, expected, uses, rate, quality = sums.T
        measures = (
            np.log(sources / n_sources + 0.015),
            np.log((kept + 0.1) / (sources + 3)),
            np.log((kept + 0.5) / (expected + 0.5)),
            np.log((uses + 0.7) / (rate + 0.7)),
            4 * np.log((quality + 8) / (sources + 8)),
        )
        return np.rint(np.column_stack(measures) / STEP).clip(-127, 127).astype(np.int8)


def _vocabulary(examples: Sequence[Example]) -> Lexicon:
    """A lexicon of the grams that several sources hold, without any counts yet."""
    holders = Counter(stem for example in examples for stem in example.cluster.ngrams.stems)
    fewest = min(_FEWEST_SOURCES, max(2, len(examples) // 30))
    stems = [stem for stem, count in holders.most_common() if count >= fewest]
    numbers = number_stems(stems)
    keys = []
    for example in examples:
        ngrams = example.cluster.ngrams
        rows = np.array([numbers.get(stem, -1) for stem in ngrams.stems], np.int64)
        keys.append(pair_keys(ngrams, rows, len(stems)))
    pairs, counts = np.unique(np.concatenate(keys), return_counts=True)
    pairs = pairs[(pairs >= 0) & (counts >= fewest + (fewest > 2) * 2)]
    language = examples[0].cluster.language
    return Lexicon(language, stems, pairs, np.zeros((1, _STYLE_WORDS)), np.zeros(0, np.int8))


def _evidence(example: Example) -> Floats:
    """One example's part of the sums, for each of its grams."""
    cluster = example.cluster
    counts = example.reference_counts()
    ngrams = cluster.ngrams
    base = profile(cluster)
    kept = (counts > 0).mean(axis=0)
    quality = sentence_targets(cluster, kept)[:, 1:].sum(axis=1)
    quality = (quality / max(quality.mean(), 1e-9)).clip(max=8)
    totals = Poolable({"uses": np.ones(len(quality)), "quality": quality}).over(base.postings).total
    uses = counts.mean(axis=0)
    # What a text as long as a reference would hold, if it were drawn from the documents.
    rate = totals["uses"] * uses[: len(ngrams.stems)].sum() / base.tokens.sum()
    rate *= np.where(ngrams.is_bigram, 0.5, 1)
    parts = (
        np.ones(len(kept)),
        kept,
        -np.expm1(-rate),
        uses,
        rate,
        totals["quality"] / totals["uses"],
    )
    return np.column_stack(parts)
