"""The data and the settings that every experiment shares."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import Entry, scan_corpus
from relis_gym.reward_models import RougeMetric, make_reward
from relis_gym.reward_models.base import RewardFunction
from relis_gym.reward_models.relis.vectors import MINILM
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.training import check_references, train
from relis_gym.version import __version__

YEARS = ("2001", "2002", "2004")
REPORTING_YEAR = "2004"
_FOLDS = 3  # a single corpus is cut into this many splits
_NO_DATA = (
    "this experiment needs DUC 2001, 2002 and 2004, which NIST gives out after a signed agreement "
    "at https://duc.nist.gov/data.html; pass their folder with --duc, or any corpus that has "
    "references with --corpus"
)
# The paper's DUC'01 is NIST's test half. The other numbers up to 60 are its training half.
_TEST_2001 = "4 5 6 8 11 12 13 14 15 19 22 24 27 28 30 31 32 34 37 39 41 43 44 45 50 53 54 56 57 59"


@dataclass(frozen=True, kw_only=True)
class Setup:
    duc: str | None = None
    corpora: tuple[str, ...] = ()
    test_year: str | None = None
    limit: int | None = None
    wordnet: bool = False
    neural: bool = False
    vectors: str | None = None
    models: Path | None = None  # where trained rewards are kept for the next experiment

    @property
    def splits(self) -> dict[str, list[Cluster]]:
        return _read_splits(self.duc, self.corpora, self.limit)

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
    def settings(self) -> dict[str, Any]:
        """All that a saved row depends on, besides its own cell."""
        digest = hashlib.sha256()
        for name, clusters in self.splits.items():
            digest.update(ascii([(name, c.fingerprint, c.references) for c in clusters]).encode())
        data = digest.hexdigest()[:16]
        return {
            "data": data,
            "wordnet": self.wordnet,
            "vectors": self.vectors,
        }

    def training(self, split: str) -> list[Cluster]:
        return [c for name, clusters in self.splits.items() if name != split for c in clusters]

    def model(self, kind: str, split: str, seed: int, loss: str | None = None) -> RewardFunction:
        """A reward trained on every split but `split`."""
        assert self.models is not None
        loss = loss or ("ce" if kind == "features" else None)
        place = f"{self.settings['data']}-{list(self.splits).index(split)}"
        path = self.models / f"{kind}-{loss or 'plain'}-{__version__}-{place}-{seed}.npz"
        if not path.exists():
            self.models.mkdir(exist_ok=True)
            train(self.training(split), model=kind, loss=loss, seed=seed).save(path)
        return make_reward(path)

    def rouge(self, text: str, cluster: Cluster, words: int = 100) -> dict[str, float]:
        metric = RougeMetric(words=words, language=cluster.language, wordnet=self.wordnet)
        return {f"rouge{n}": 100 * metric.recall(text, cluster.references, n) for n in (1, 2)}


@cache
def _read_splits(
    duc: str | None, corpora: tuple[str, ...], limit: int | None
) -> dict[str, list[Cluster]]:
    if (duc is None and not corpora) or (duc and not Path(duc).exists()):
        raise RelisError(f"no such folder: {duc}; {_NO_DATA}" if duc else _NO_DATA)
    found = _duc_years(Path(duc)) if duc else {}
    for corpus in corpora:
        name = Path(corpus).resolve().stem
        found[f"{name} {len(found) + 1}" if name in found else name] = list(scan_corpus(corpus))
    if len(found) == 1:
        (entries,) = found.values()
        if len(entries) < 2:
            raise RelisError("an experiment needs at least two clusters, to train and to test on")
        found = {f"fold {i + 1}": entries[i::_FOLDS] for i in range(min(_FOLDS, len(entries)))}
    splits = {name: [entry.load() for entry in entries[:limit]] for name, entries in found.items()}
    for clusters in splits.values():
        check_references(clusters, 100)
    return splits


def _duc_years(folder: Path) -> dict[str, list[Entry]]:
    """By the names of the subfolders or, failing that, by NIST's cluster numbers."""
    named = {
        year: list(scan_corpus(child))
        for year in YEARS
        for child in folder.glob(f"*{year}*")
        if re.fullmatch(rf"(?:duc)?[\W_]?{year}(?:\.jsonl)?", child.name, re.I)
    }
    if len(named) > 1:
        return named
    try:
        entries = list(scan_corpus(folder))
    except RelisError as error:
        raise RelisError(f"no clusters in {folder}: {_NO_DATA}") from error
    years = defaultdict(list)
    for entry in entries:
        match = re.fullmatch(r"d(\d+)[a-z]", entry.id, re.I)
        number = int(match[1]) if match else 0
        if number > 60 or str(number) in _TEST_2001.split():
            years[YEARS[(number > 60) + (number > 120)]].append(entry)
    if not years and not any(entry.references() for entry in entries):
        raise RelisError(f"no clusters with references in {folder}: {_NO_DATA}")
    return dict(sorted(years.items())) if len(years) > 1 else {folder.name: entries}
