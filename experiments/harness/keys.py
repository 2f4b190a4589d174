"""Digests of what a saved row or model was made from. When one changes, the work is done again."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from relis_gym.data.cluster import Cluster
from relis_gym.support.journal import digest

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
    hashed = hashlib.sha256()
    for name, clusters in splits.items():
        hashed.update(ascii([(name, *_content(cluster)) for cluster in clusters]).encode())
    return hashed.hexdigest()[:16]


def _content(cluster: Cluster) -> Iterable[object]:
    """A cluster that asks for nothing keeps the digest under which release 0.1.0 saved its rows."""
    asked = cluster.query, cluster.budget, [document.text for document in cluster.known]
    return cluster.fingerprint, cluster.references, *(asked if any(asked) else ())
