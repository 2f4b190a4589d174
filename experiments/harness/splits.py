"""From `--duc` and `--corpus` to named splits of clusters, each of which is tested in turn.

A cluster is left out of training when it shares a document with the tested split: nine of DUC 2002
when 2001 is tested, and six of 2001 when 2002 is. Two documents are the same if over half of
either's longer sentences are in the other. Folds keep such clusters together.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import scan_corpus
from relis_gym.data.entry import Entry
from relis_gym.data.folders import year_of
from relis_gym.data.request import Request
from relis_gym.experiments.harness.overlap import SeenDocuments
from relis_gym.support.errors import RelisError
from relis_gym.training import check_references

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
