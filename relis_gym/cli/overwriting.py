"""No command writes over its input, or over a file of another kind than it writes."""

import glob
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import is_zipfile

from relis_gym.readers import visible_files
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Format, check_writable

# The flag that names each command's output, and the formats that it may replace.
OUTPUTS = {
    "batch": ("out", ["summaries"]),
    "train": ("out", ["reward-model"]),
    "evaluate": ("per_cluster", ["scores"]),
    "experiment": ("out", ["results"]),
    "tune": ("save", ["preferences", "workspace"]),
    "serve": ("save", ["workspace", "preferences"]),
}
_CORPORA = ("corpus", "corpora")
_DOCUMENTS = ("paths", "known")
_FILES_OR_CODE = (
    *("summaries", "judgements", "vectors", "categories", "workspace"),
    *("reward", "agent", "features", "encoder"),
)
CHECKED_FLAGS = {*(flag for flag, _ in OUTPUTS.values()), *_CORPORA, *_DOCUMENTS, *_FILES_OR_CODE}

_OPENING = 1 << 20  # bytes
_ANY_VERSION = 1 << 30
_JSON_STAMP = rb'(?:\xef\xbb\xbf)?\s*\{.*?"format":\s*"relis-%b"'
_CSV_STAMP = rb"(?:\xef\xbb\xbf)?format,version,[^\n]*\nrelis-%b,"


def refuse_overwriting(arguments: Namespace) -> None:
    """Raise if an output would replace an input, or a file of another kind."""
    if arguments.command not in OUTPUTS:
        return
    flag, kinds = OUTPUTS[arguments.command]
    for output, stamped in _outputs(arguments, flag):
        if output.is_file():
            check_writable(output, inputs=_inputs(arguments))
            if output.stat().st_size and not any(_is_of_kind(stamped, kind) for kind in kinds):
                raise RelisError(
                    f"cannot write {output}: it is not a relis {kinds[0]} file, and would be "
                    "lost; choose another name"
                )


def _outputs(arguments: Namespace, flag: str) -> Iterator[tuple[Path, Path]]:
    """Each file that may be written, and the one whose stamp says whose it is."""
    for path in map(Path, _values(arguments, (flag,))):
        yield path, path
        if arguments.command == "experiment":  # its tables and plots are made from its rows
            rows = path / f"{arguments.name}.jsonl"
            for ending in (".jsonl", ".md", ".csv", "-[0-9].csv", ".png"):
                yield from ((file, rows) for file in path.glob(glob.escape(rows.stem) + ending))


def _is_of_kind(path: Path, kind: str) -> bool:
    if is_zipfile(path):
        with suppress(RelisError):
            return bool(Format(kind, _ANY_VERSION).load_arrays(path))
        return False
    if not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(_OPENING)
    name = kind.encode()
    is_cut_short = (b'{"format": "relis-%b"' % name).startswith(opening)  # by a crash
    stamps = _JSON_STAMP % name, _CSV_STAMP % name
    return is_cut_short or any(re.match(stamp, opening, re.DOTALL) for stamp in stamps)


def _inputs(arguments: Namespace) -> Iterator[Path]:
    from relis_gym.data.corpus import corpus_files  # a summary has no output to check

    for corpus in _values(arguments, _CORPORA):
        yield from corpus_files(corpus)
    for path in map(Path, _values(arguments, _DOCUMENTS)):
        yield path
        if path.is_dir():  # saved answers may lie among the documents, and are not read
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
