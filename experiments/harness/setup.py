"""What the command line gave an experiment, and what it may train and test on."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from uuid import UUID, uuid4

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import scan_corpus
from relis_gym.data.entry import Entry
from relis_gym.data.folders import year_of
from relis_gym.data.request import Request
from relis_gym.mdp.reward import RewardFunction
from relis_gym.reward_models import RougeMetric, make_reward
from relis_gym.reward_models.relis.vectors import MINILM
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.support.journal import digest
from relis_gym.training import check_references, train

# Clusters that share a document, found by content, so that none is trained on when one is tested.
#
# Copies of a document differ in their names, markup and line breaks. So a document is the set of
# its longer sentences, less case, spaces and punctuation, and two are the same when over half of
# either's are in the other.

_SENTENCE_END = re.compile(r"[.!?。！？؟।]")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_SHORTEST = 30  # letters; unrelated documents share shorter sentences


@lru_cache(maxsize=4096)
def _sentences(text: str) -> frozenset[str]:
    """A document of short sentences alone counts as one sentence."""
    pieces = [_NOT_A_LETTER.sub("", piece) for piece in _SENTENCE_END.split(text.casefold())]
    long = [piece for piece in pieces if len(piece) >= _SHORTEST]
    whole = "".join(pieces)
    return frozenset(long or ([whole] if len(whole) >= _SHORTEST else []))


def _documents(cluster: Cluster) -> list[frozenset[str]]:
    return [_sentences(document.text) for document in (*cluster.documents, *cluster.known)]


class SeenDocuments:
    """The documents of some clusters, indexed by sentence."""

    def __init__(self, clusters: Iterable[Cluster] = ()) -> None:
        self._sizes: list[int] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        for cluster in clusters:
            self.add(cluster)

    def add(self, cluster: Cluster) -> None:
        for document in _documents(cluster):
            for sentence in document:
                self._holders[sentence].append(len(self._sizes))
            self._sizes.append(len(document))

    def overlap(self, cluster: Cluster) -> bool:
        """Whether the cluster has one of these documents."""
        return any(map(self._has, _documents(cluster)))

    def _has(self, document: frozenset[str]) -> bool:
        shared = Counter(seen for sentence in document for seen in self._holders.get(sentence, ()))
        return any(2 * n > min(len(document), self._sizes[seen]) for seen, n in shared.items())


def apart_from(tested: Iterable[Cluster], candidates: Iterable[Cluster]) -> list[Cluster]:
    """The candidates that may be trained on: not tested, and with no document that is."""
    tested = list(tested)
    seen = SeenDocuments(tested)
    return [c for c in candidates if c not in tested and not seen.overlap(c)]


# From `--duc` and `--corpus` to named splits of clusters, each of which is tested in turn.
#
# A cluster is left out of training when it shares a document with the tested split: nine of DUC
# 2002 when 2001 is tested, and six of 2001 when 2002 is. Two documents are the same if over half of
# either's longer sentences are in the other. Folds keep such clusters together.

YEARS = ("2001", "2002", "2004")
REPORTING_YEAR = "2004"
_FOLDS = 3  # a single corpus is cut into this many splits
_NO_DATA = (
    "this experiment needs DUC 2001, 2002 and 2004, which NIST gives out after a signed agreement "
    "at https://duc.nist.gov/data.html; pass their folder with --duc, or any corpus that has "
    "references with --corpus"
)
_FILE_ENDINGS = re.compile(r"(?<=.)\.(?:jsonl?|ndjson|[ct]sv)(?:\.[gx]z)?$", re.I)

Splits = dict[str, list[Cluster]]
Columns = Mapping[str, str] | None


def read_splits(
    duc: str | None, corpora: Sequence[str], columns: Columns = None, limit: int | None = None
) -> Splits:
    """The DUC years and the other corpora, by name."""
    if duc is None and not corpora:
        raise RelisError(_NO_DATA)
    found: dict[str, Iterable[Entry]] = {} if duc is None else {**_duc_years(Path(duc))}
    for corpus in corpora:
        name = _corpus_name(Path(corpus).resolve())
        distinct_name = f"{name} {len(found) + 1}" if name in found else name
        found[distinct_name] = scan_corpus(corpus, columns=columns)
    if len(found) == 1:
        (entries,) = found.values()
        folds = deal((entry.load() for entry in entries), _FOLDS, limit)
        splits = {f"fold {number}": fold for number, fold in enumerate(folds, 1)}
    else:
        splits = {
            name: [entry.load() for entry in islice(entries, limit)]
            for name, entries in found.items()
        }
    for clusters in splits.values():
        for cluster in clusters:
            check_references([cluster], Request().words_for(cluster))
    return splits


def deal(
    clusters: Iterable[Cluster], n_folds: int, limit: int | None = None
) -> list[list[Cluster]]:
    """Deal clusters out in turn, but keep those that share a document in one fold.

    Several questions about one text would otherwise leave nothing that may be trained on.
    """
    folds: list[list[Cluster]] = [[] for _ in range(n_folds)]
    seen = [SeenDocuments() for _ in folds]
    for cluster in clusters:
        sharing = [number for number in range(n_folds) if seen[number].overlap(cluster)]
        number = min(sharing or range(n_folds), key=lambda number: len(folds[number]))
        if len(folds[number]) != limit:
            folds[number].append(cluster)
            seen[number].add(cluster)
        if all(len(fold) == limit for fold in folds):
            break
    if not folds[1]:
        raise RelisError(
            "an experiment needs at least two clusters that share no document, "
            "to train and to test on"
        )
    return [fold for fold in folds if fold]


def _corpus_name(path: Path) -> str:
    return _FILE_ENDINGS.sub("", path.name)


def _duc_years(folder: Path) -> dict[str, list[Entry]]:
    """By the names of the subfolders or, failing that, by NIST's cluster numbers."""
    if not folder.exists():
        raise RelisError(f"no such folder: {folder}; {_NO_DATA}")
    named = {
        year: list(scan_corpus(child))
        for year in YEARS
        for child in folder.glob(f"*{year}*")
        if re.fullmatch(rf"(?:duc)?[\W_]?{year}", _corpus_name(child), re.I)
    }
    if len(named) > 1:
        return named
    try:
        entries = list(scan_corpus(folder))
    except RelisError as error:
        raise RelisError(f"no clusters in {folder}: {_NO_DATA}") from error
    years = defaultdict(list)
    for entry in entries:
        if year := year_of(entry.id):
            years[year].append(entry)
    if not years and not any(entry.references() for entry in entries):
        raise RelisError(f"no clusters with references in {folder}: {_NO_DATA}")
    return dict(sorted(years.items())) if len(years) > 1 else {folder.name: entries}


# Digests of what a saved row or model was made from. When one changes, the work is done again.

_SOURCE_SUFFIXES = {".py", ".npz", ".toml", ".txt"}  # code, shipped models and word lists
_NO_PART_IN_RESULTS = {"cli", "output", "pages", "example", "__pycache__"}
# In a checkout these lie beside relis_gym, and once installed inside it.
_SEPARATE = {"agents", "reward_models", "experiments"}


def _sources(package: str, skipped: set[str]) -> list[Path]:
    folder = Path(import_module(package).__path__[0])
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix in _SOURCE_SUFFIXES and path.relative_to(folder).parts[0] not in skipped
    ]


@cache
def library_digest() -> str:
    """The code and shipped models on which training and summarising depend."""
    files = _sources("relis_gym", _NO_PART_IN_RESULTS | _SEPARATE)
    files += _sources("relis_gym.agents", set()) + _sources("relis_gym.reward_models", set())
    return digest("library", files)


@cache
def code_digest() -> str:
    """The library and the experiments."""
    return digest(library_digest(), _sources("relis_gym.experiments", set()))


def data_digest(splits: Mapping[str, Sequence[Cluster]]) -> str:
    """Changes with any cluster's sentences, references or request."""
    hashed = hashlib.sha256()
    for name, clusters in splits.items():
        hashed.update(ascii([(name, *_content(cluster)) for cluster in clusters]).encode())
    return hashed.hexdigest()[:16]


def _content(cluster: Cluster) -> Iterable[object]:
    """A cluster that asks for nothing keeps the digest under which release 0.1.0 saved its rows."""
    asked = cluster.query, cluster.budget, [document.text for document in cluster.known]
    return cluster.fingerprint, cluster.references, *(asked if any(asked) else ())


# Rewards that experiments train, kept on disk for the next experiment that needs the same.


class Learnt(NamedTuple):
    """A reward that is trained for the experiment, as `train` takes it."""

    model: str
    loss: str | None = None

    def trained_on(
        self, clusters: Sequence[Cluster], seed: int, folder: Path | None = None
    ) -> RewardFunction:
        """Without a `folder` it is always trained afresh."""
        if folder is None:
            return train(clusters, model=self.model, loss=self.loss, seed=seed)
        loss = self.loss or ("ce" if self.model == "features" else "plain")
        made_from = digest((library_digest(), data_digest({"training": clusters})))
        path = folder / f"{self.model}-{loss}-{made_from}-{seed}.npz"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            train(clusters, model=self.model, loss=self.loss, seed=seed).save(path)
        return make_reward(path)


# The options of one run.


@dataclass(frozen=True, kw_only=True)
class Setup:
    duc: str | None = None
    corpora: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()  # of the corpora, as (role, name)
    test_year: str | None = None
    limit: int | None = None
    wordnet: bool = False
    neural: bool = False
    vectors: str | None = None
    categories: str | None = None  # TCSum's labelled texts
    judgements: str | None = None  # of the corpora's summaries
    agents: tuple[str, ...] = ()  # to be added as rows
    rewards: tuple[str, ...] = ()
    environments: tuple[str, ...] = ()  # in place of an experiment's own
    evaluations: tuple[int, ...] = ()  # likewise: budgets of them
    models: Path | None = None  # where trained rewards are kept for the next experiment
    run_id: UUID = field(default_factory=uuid4, repr=False)  # a process reads the data once a run

    @property
    def splits(self) -> Splits:
        return _splits(self.run_id, self.duc, self.corpora, self.columns, self.limit)

    @property
    def tested(self) -> list[str]:
        if self.test_year is None:
            return list(self.splits)
        check_choice("test year", self.test_year, self.splits)
        return [self.test_year]

    @property
    def reported(self) -> str:
        """The split of an experiment that has only one: DUC'04, or else the last."""
        return REPORTING_YEAR if REPORTING_YEAR in self.tested else self.tested[-1]

    @property
    def development(self) -> list[str]:
        """The splits on which settings may be chosen."""
        return [name for name in self.splits if name != REPORTING_YEAR]

    @property
    def word_vectors(self) -> str:
        return self.vectors or MINILM

    @property
    def categories_file(self) -> str | None:
        """As given, or else a `categories*.jsonl` in the DUC folder or one of its subfolders."""
        if self.categories or not self.duc:
            return self.categories
        folder = Path(self.duc)
        pattern = "categories*.jsonl*"
        found = sorted(folder.glob(pattern)) + sorted(folder.glob(f"*/{pattern}"))
        return str(found[0]) if found else None

    def training(self, split: str, among: Iterable[str] | None = None) -> list[Cluster]:
        """The clusters of the other splits, less those that share a document with `split`."""
        others = [name for name in (self.splits if among is None else among) if name != split]
        candidates = (cluster for name in others for cluster in self.splits[name])
        clusters = apart_from(self.splits[split], candidates)
        if not clusters:
            raise RelisError(
                f"nothing is left to train on: every other cluster shares a document with {split}"
            )
        return clusters

    def model(self, kind: str, split: str, seed: int, loss: str | None = None) -> RewardFunction:
        """A reward trained on `training(split)`."""
        return Learnt(kind, loss).trained_on(self.training(split), seed, self.models)

    def rouge(self, text: str, cluster: Cluster, words: int | None = None) -> dict[str, float]:
        """Recall in percent, at the cluster's own budget unless `words` is given."""
        words = words or words_of(cluster)
        metric = RougeMetric(words=words, language=cluster.language, wordnet=self.wordnet)
        return {f"rouge{n}": 100 * metric.recall(text, cluster.references, n) for n in (1, 2)}


def words_of(cluster: Cluster) -> int:
    """The budget that its corpus gives a cluster, or the usual one."""
    return Request().words_for(cluster)


@lru_cache(maxsize=2)
def _splits(
    run_id: UUID,
    duc: str | None,
    corpora: tuple[str, ...],
    columns: tuple[tuple[str, str], ...],
    limit: int | None,
) -> Splits:
    return read_splits(duc, corpora, dict(columns) or None, limit)
