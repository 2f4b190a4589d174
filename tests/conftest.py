import os
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from relis_gym import Cluster, read_corpus, synthetic_cluster
from relis_gym.cli import main
from relis_gym.meaning import model_files
from relis_gym.reward_models.questions.networks import shipped_weights
from tests.helpers import Result, write_corpus, write_rows

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

_MODULE_NUMBERS = count()  # a module stays imported, so each needs a new name
_SKIPPED = "relis/skipped"  # in pytest's cache


def pytest_addoption(parser):
    parser.addoption(
        "--last-skipped",
        action="store_true",
        help="run only what the last run skipped, such as after installing the extras",
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--last-skipped"):
        return
    skipped = set(config.cache.get(_SKIPPED, []))
    # A module that skips on import is recorded under its file's name alone.
    items[:] = [item for item in items if {item.nodeid, item.nodeid.partition("::")[0]} & skipped]


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        skipped = terminalreporter.stats.get("skipped", [])
        config.cache.set(_SKIPPED, sorted({report.nodeid for report in skipped}))


@pytest.fixture(scope="session", autouse=True)
def _own_vector_cache(tmp_path_factory):
    os.environ.setdefault("RELIS_VECTORS", str(tmp_path_factory.mktemp("vector-cache")))


def _need(*models):
    try:
        for model in models:
            model_files.obtain(model, model_files.models_home(), patient=True)
    except model_files.ModelUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"needs the models: {error}")


@pytest.fixture(scope="session")
def models():
    _need(model_files.ENGLISH_ENCODER, shipped_weights().reranker.model)


@pytest.fixture(scope="session")
def multilingual_models():
    _need(model_files.MULTILINGUAL_ENCODER, model_files.MULTILINGUAL_RERANKER)


@pytest.fixture(scope="session")
def example():
    return Cluster.example()


@pytest.fixture(scope="session")
def tiny():
    """Small enough to enumerate every summary of 50 words."""
    return synthetic_cluster(9, seed=3)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """JSON Lines with six synthetic clusters and their references."""
    return write_corpus(tmp_path_factory.mktemp("corpus") / "corpus.jsonl", 6)


@pytest.fixture(scope="session")
def vectors(corpus, tmp_path_factory):
    """A word2vec file of random vectors for the corpus's words."""
    words = sorted({word.lower() for c in read_corpus(corpus) for word in c.ngrams.spellings})
    rows = np.random.default_rng(0).normal(size=(len(words), 16)).round(3)
    lines = [f"{word} {' '.join(map(str, row))}" for word, row in zip(words, rows, strict=True)]
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    path.write_text("\n".join([f"{len(words)} 16", *lines]))
    return str(path)


@pytest.fixture(scope="session")
def categories(corpus, tmp_path_factory):
    """The documents of two clusters that are never tested, each labelled with its cluster."""
    rows = [
        {"category": cluster.id, "text": document.text}
        for cluster in read_corpus(corpus)[1:3]
        for document in cluster.documents
    ]
    return write_rows(tmp_path_factory.mktemp("categories") / "categories.jsonl", rows)


@pytest.fixture(scope="session")
def duc():
    if "RELIS_DUC" not in os.environ:
        pytest.skip("needs DUC: set RELIS_DUC to the folder that holds duc2001, duc2002, duc2004")
    return Path(os.environ["RELIS_DUC"])


@pytest.fixture(scope="session")
def duc2004(duc):
    return read_corpus(duc / "duc2004")


@pytest.fixture
def relis(capsys):
    """Run the command in this process."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def link(tmp_path_factory):
    """Make a symbolic link to a path, in another folder."""

    def make(target):
        path = tmp_path_factory.mktemp("links") / f"to-{target.name}"
        try:
            path.symlink_to(target, target_is_directory=target.is_dir())
        except OSError:
            pytest.skip("needs symbolic links")
        return path

    return make


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Write a user's module into `tmp_path`, which becomes the current folder, and name it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(code):
        name = f"users_module_{next(_MODULE_NUMBERS)}"
        (tmp_path / f"{name}.py").write_text(code)
        return name

    return write
