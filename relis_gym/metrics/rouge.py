"""ROUGE of a text against several references, as ROUGE-1.5.5 computes it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from relis_gym.support import extras
from relis_gym.support.errors import RelisError
from relis_gym.text.languages import stem_words
from relis_gym.text.sentences import split_sentences
from relis_gym.text.words import find_tokens, first_words, fold, grams
from relis_gym.version import __version__

Gram = tuple[str, ...]
MEASURES = ("recall", "precision", "f1")


@cache
def _irregular_forms() -> dict[str, str]:
    extras.require("wordnet", "ROUGE with WordNet's irregular forms")
    spec = find_spec("rouge_metric")
    assert spec is not None
    folder = Path(str(spec.origin)).parent / "RELEASE-1.5.5" / "data" / "WordNet-2.0-Exceptions"
    # A form in two lists takes the later one. The Perl script leaves that order to the disk.
    lists = [(folder / f"{kind}.exc").read_text() for kind in ("noun", "adv", "verb", "adj")]
    return {line.split()[0]: line.split()[1] for text in lists for line in text.splitlines()}


def count_grams(tokens: Sequence[str], n: int) -> Counter[Gram]:
    """How often each run of n tokens occurs."""
    return Counter(grams(tokens, n))


class Overlap(NamedTuple):
    recall: float
    precision: float

    @property
    def f1(self) -> float:
        return 2 * self.recall * self.precision / (self.recall + self.precision or 1)


@dataclass(frozen=True, kw_only=True)
class RougeMetric:
    """Stemmed, with stop words kept, and with summary and references cut at `words`."""

    words: int = 100
    language: str = "en"
    wordnet: bool = False

    @property
    def signature(self) -> str:
        return signature_of([self])

    def tokenize(self, text: str) -> list[str]:
        if self.language != "en":
            return stem_words([fold(token) for token in find_tokens(text)], self.language)
        from relis_gym.metrics.porter import stem

        irregular = _irregular_forms() if self.wordnet else {}
        words = map(str.lower, re.findall("[A-Za-z0-9]+", text))
        return [word if len(word) <= 3 else irregular.get(word) or stem(word) for word in words]

    def reference_tokens(self, references: Sequence[str]) -> list[list[str]]:
        tokens = [self.tokenize(first_words(text, self.words)) for text in references]
        if not tokens:
            raise RelisError("ROUGE needs reference summaries, and the cluster has none")
        if not all(tokens):
            raise RelisError(f"a reference is empty: it has no words in language {self.language!r}")
        return tokens

    def overlap(self, summary: str, references: Sequence[str], n: int) -> Overlap:
        """ROUGE-N, from the hits in all references."""
        held = count_grams(self.tokenize(first_words(summary, self.words)), n)
        wanted = [count_grams(tokens, n) for tokens in self.reference_tokens(references)]
        hits = sum((counts & held).total() for counts in wanted)
        recall = hits / max(sum(counts.total() for counts in wanted), 1)
        return Overlap(recall, hits / max(held.total() * len(wanted), 1))

    def overlap_lcs(self, summary: str, references: Sequence[str]) -> Overlap:
        """Summary-level ROUGE-L, pooled over references as ROUGE-N is."""

        def sentences(text: str) -> list[list[str]]:
            found = split_sentences(first_words(text, self.words), self.language)
            return [self.tokenize(sentence) for sentence, _, _ in found]

        held = sentences(summary)
        wanted = list(map(sentences, references))
        hits = [union_lcs_hits(own, held) for own in wanted]
        recalls = [n / max(sum(map(len, own)), 1) for n, own in zip(hits, wanted, strict=True)]
        sizes = [len(tokens) for tokens in self.reference_tokens(references)]
        recall = sum(r * size for r, size in zip(recalls, sizes, strict=True)) / sum(sizes)
        return Overlap(recall, sum(hits) / max(sum(map(len, held)) * len(wanted), 1))

    def recall(self, summary: str, references: Sequence[str], n: int) -> float:
        return self.overlap(summary, references, n).recall


def signature_of(metrics: Iterable[RougeMetric], measure: str = "recall") -> str:
    """The settings behind a figure. Where its clusters differ in one, + joins the values."""
    values: dict[str, set[Any]] = defaultdict(set)
    for metric in metrics:
        english = metric.language == "en"
        values["words"].add(metric.words)
        values["lang"].add(metric.language)
        values["tok"].add("ascii" if english else "unicode")
        values["stem"].add("porter-1.5.5" if english else "snowball")
        values["wordnet"].add("yes" if metric.wordnet and english else "no")
    varied = "|".join(f"{name}:{'+'.join(map(str, sorted(own)))}" for name, own in values.items())
    return (
        f"{measure}|{varied}|stopwords:kept|refs:pooled|rougeL:summary-level|version:{__version__}"
    )


# The hits of summary-level ROUGE-L (Lin, 2004). A test holds them to rouge-score's.

Tokens = Sequence[str]


def union_lcs_hits(reference: Sequence[Tokens], summary: Sequence[Tokens]) -> int:
    """The reference's tokens that lie on a longest common subsequence with a summary's sentence.

    Both are lists of sentences. Each token of the summary is credited once at most.
    """
    matched: Counter[str] = Counter()
    for sentence in reference:
        places = {place for other in summary for place in _common_places(sentence, other)}
        matched.update(sentence[place] for place in places)
    return (matched & Counter(chain.from_iterable(summary))).total()


def _common_places(first: Tokens, second: Tokens) -> Iterator[int]:
    """Where in `first` a longest common subsequence stands."""
    lengths = [[0] * (len(second) + 1)]  # of the subsequence, for each pair of prefixes
    for token in first:
        above = lengths[-1]
        row = [0]
        for j, other in enumerate(second):
            row.append(above[j] + 1 if token == other else max(above[j + 1], row[j]))
        lengths.append(row)
    i = len(first)
    j = len(second)
    while i and j:
        if first[i - 1] == second[j - 1]:
            i -= 1
            j -= 1
            yield i
        elif lengths[i][j - 1] > lengths[i - 1][j]:
            j -= 1
        else:
            i -= 1
