"""No command writes over its input. The check goes by the names of flags, so it covers them all."""

import glob
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from relis_gym.readers import visible_files
from relis_gym.support.storage import check_writable

_OUTPUTS = ("out", "save", "per_cluster")
_CORPORA = ("corpus", "corpora")
_DOCUMENTS = ("paths", "known")
_FILES_OR_CODE = ("summaries", "judgements", "vectors", "categories", "reward", "agent", "features")
CHECKED_FLAGS = {*_OUTPUTS, *_CORPORA, *_DOCUMENTS, *_FILES_OR_CODE}


def refuse_overwriting(arguments: Namespace) -> None:
    for output in _outputs(arguments):
        if output.is_file():
            check_writable(output, inputs=_inputs(arguments))


def _outputs(arguments: Namespace) -> Iterator[Path]:
    for path in map(Path, _values(arguments, _OUTPUTS)):
        yield path
        if name := getattr(arguments, "name", None):  # an experiment's files, in the folder `out`
            yield from (path / f"{name}.{kind}" for kind in ("jsonl", "md", "csv"))
            yield from path.glob(f"{glob.escape(name)}-[0-9].csv")


def _inputs(arguments: Namespace) -> Iterator[Path]:
    from relis_gym.data.corpus import corpus_files  # a summary has no output to check

    for corpus in _values(arguments, _CORPORA):
        yield from corpus_files(corpus)
    for path in map(Path, _values(arguments, _DOCUMENTS)):
        yield path
        if path.is_dir():  # saved answers may lie among the documents, since JSON is not read
            yield from (file for file in visible_files(path) if file.suffix.lower() != ".json")
    for value in _values(arguments, _FILES_OR_CODE):
        yield Path(value)
        module, colon, _ = value.rpartition(":")
        if colon:
            yield Path(f"{module.removesuffix('.py').replace('.', '/')}.py")


def _values(arguments: Namespace, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        value = getattr(arguments, name, None) or []
        yield from [value] if isinstance(value, str) else value
