"""Encoders of sentences and of tokens, and a reranker, on ONNX Runtime."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from relis_gym.meaning.model_files import Converted, ModelUnsupported
from relis_gym.support.arrays import Floats
from relis_gym.support.progress import progress
from relis_gym.support.storage import cache_folder

if TYPE_CHECKING:
    from tokenizers import Encoding

Spans = Sequence[tuple[int, int]]

_MOST_THREADS = 8
_MOST_IN_A_PAIR = 512  # tokens
_CHARACTERS_PER_TOKEN = 12  # at most, in practice; the rest of a text need not be tokenised
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda states: states.mean(axis=0),
    "max": lambda states: states.max(axis=0),
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
}


def _thread_count() -> int:
    """joblib and Dask give each worker its share of the cores through OMP_NUM_THREADS."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(share) if share.isdigit() else os.cpu_count() or 1, _MOST_THREADS))


def _on_threads(run: Callable[[Any], Floats], inputs: Sequence[Any]) -> list[Floats]:
    with ThreadPoolExecutor(_thread_count()) as threads:
        return list(threads.map(run, inputs))


class _Transformer:
    """Each text runs alone on one thread, so its result depends on nothing else."""

    def __init__(self, name: str, converted: Converted) -> None:
        # ONNX Runtime reports its use to its maker unless it is told not to before it starts.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer  # 1.0 has another interface, so setup.cfg bounds it

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(
            converted.graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_buffer(converted.tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(converted.most_tokens)
        self._most_characters = _CHARACTERS_PER_TOKEN * converted.most_tokens
        self.identity = f"{name}@{converted.checksum}"

    def _readable(self, text: str) -> str:
        return text[: self._most_characters].encode(errors="replace").decode()

    def _run(self, texts: tuple[str, ...]) -> Floats:
        """The output for one text, or for one pair."""
        valid: Any = map(self._readable, texts)
        return self._output(self._tokenizer.encode(*valid))

    def _output(self, tokens: "Encoding") -> Floats:
        rows = {
            "input_ids": tokens.ids,
            "token_type_ids": tokens.type_ids,
            "attention_mask": tokens.attention_mask,
        }
        feed = {name: np.array([rows[name]], np.int64) for name in self._inputs}
        return self._session.run(None, feed)[0][0]

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Transformer":
        return self


class SentenceEncoder(_Transformer):
    def __init__(self, name: str, converted: Converted) -> None:
        try:
            super().__init__(name, converted)
            states = self._run(("A trial.",))
        except Exception as error:  # those of ONNX Runtime and tokenizers share no other class
            raise ModelUnsupported(f"the encoder {name} cannot be run: {error}") from error
        if states.ndim != 2:
            raise ModelUnsupported(f"{name} is no sentence encoder, but a reranker or classifier")
        self._pool = _POOLINGS[converted.pooling]
        self._prompts = converted.prompts

    def encode(self, texts: Sequence[str]) -> Floats:
        """One vector for each text, to compare it with texts of its own kind."""
        return self._encode(texts, "default")

    def encode_query(self, texts: Sequence[str]) -> Floats:
        """One vector for each query, to compare it with documents."""
        return self._encode(texts, "query")

    def encode_document(self, texts: Sequence[str]) -> Floats:
        """One vector for each document, to compare it with queries."""
        return self._encode(texts, "document")

    def _encode(self, texts: Sequence[str], role: str) -> Floats:
        prompted = [self._prompts.get(role, "") + text for text in texts]
        return remembered(self.identity, prompted, self._pooled_states, "Reading for meaning")

    def _pooled_states(self, texts: list[str]) -> Floats:
        outputs = _on_threads(self._run, [(text,) for text in texts])
        return np.array([self._pool(states) for states in outputs])


class Reranker(_Transformer):
    """A cross-encoder, which reads a query and a text together."""

    def __init__(self, name: str, converted: Converted) -> None:
        super().__init__(name, converted._replace(most_tokens=_MOST_IN_A_PAIR))

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        """For each text, the log-odds that it is relevant to the query."""

        def logits(missing: list[str]) -> Floats:
            return np.array(_on_threads(self._run, [(query, text) for text in missing]))

        return remembered(f"{self.identity} {query}", texts, logits, "Weighing answers").ravel()

    def span_states(self, query: str, texts: Sequence[tuple[str, Spans]]) -> list[Floats]:
        """For each text, the state of the pair's first token, and then the mean state of each span.

        Only a fine-tuned reranker gives these.
        """

        def run(marked: tuple[str, Spans]) -> Floats:
            text, spans = marked
            tokens = self._tokenizer.encode(self._readable(query), self._readable(text))
            states = self._output(tokens)
            return np.vstack([states[0], token_spans(tokens, spans) @ states])

        return _on_threads(run, texts)


def token_spans(pair: "Encoding", spans: Spans) -> Floats:
    """(spans, tokens): each row averages the tokens of a span of characters in the second text."""
    offsets = np.array(pair.offsets)[:, 0]
    starts, ends = np.array(spans).T[..., None]
    in_second = np.array(pair.sequence_ids) == 1
    inside = (starts <= offsets) & (offsets < ends) & in_second
    return (inside / inside.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)


class TokenEncoder(_Transformer):
    def tokens(self, text: str) -> list[int]:
        """The numbers of a text's first tokens, without the marks around it."""
        return self._tokenizer.encode(self._readable(text), add_special_tokens=False).ids

    def states(self, windows: Sequence[list[int]]) -> list[Floats]:
        """For each window of tokens, the last layer's state at each of them."""

        def run(tokens: list[int]) -> Floats:
            row = np.array([tokens], np.int64)
            return self._session.run(None, {"input_ids": row, "token_type_ids": 0 * row})[0][0]

        return _on_threads(run, windows)


# A model's outputs on the disk, by model and text, so that no text is encoded twice.
#
# The file holds a digest of each text, never the text. A vector still tells much about its text, so
# only the user can read the file. When it is full, the oldest entries go. A cache that cannot be
# used costs time and changes no result: each row has a checksum, and what is damaged is made again.

MOST_ENTRIES = 300_000  # 260 MB of the built-in encoders' vectors
_FILE = "vectors-2.sqlite3"  # the number is the format's version
_OLD_FILE = "vectors-1.sqlite3"
_TABLE = "CREATE TABLE vectors (key BLOB UNIQUE, vector BLOB, checksum INTEGER)"
_STORED = np.dtype("<f2")
_STEP = 64  # texts between two saves, so that an interrupted run keeps its work
_KEYS_PER_QUERY = 900
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL")  # any other error counts as damage
# SQLite's messages may quote damaged text, and a damaged length may be enormous.
_FAILURES = (sqlite3.Error, ValueError, MemoryError)


def cache_path() -> Path | None:
    """The file of kept outputs, or None if `RELIS_VECTORS` is "off"."""
    chosen = os.environ.get("RELIS_VECTORS")
    return None if chosen == "off" else Path(chosen or cache_folder() / "vectors") / _FILE


def remembered(
    model: str, texts: Sequence[str], compute: Callable[[list[str]], Floats], label: str
) -> Floats:
    """The rows of `compute(texts)`, which is asked only for the texts that are new."""
    if not len(texts):
        return np.zeros((0, 0), np.float32)
    keys = [_key(model, text) for text in texts]
    rows = _read(keys)
    missing = list(
        {key: text for key, text in zip(keys, texts, strict=True) if key not in rows}.items()
    )
    with progress(label, total=len(missing)) as advance:
        for start in range(0, len(missing), _STEP):
            step = dict(missing[start : start + _STEP])
            computed = compute(list(step.values())).astype(_STORED)
            fresh = {key: row.tobytes() for key, row in zip(step, computed, strict=True)}
            _write(fresh)
            rows |= fresh
            advance(len(step))
    joined = np.frombuffer(b"".join(rows[key] for key in keys), _STORED)
    return joined.reshape(len(keys), -1).astype(np.float32)


def _key(model: str, text: str) -> bytes:
    return hashlib.sha256(f"{model}\0{text}".encode(errors="surrogatepass")).digest()[:16]


def _checksum(key: bytes, vector: bytes) -> int:
    """Over the key too, since a damaged index may lead to another text's row."""
    return zlib.crc32(key + vector)


def _read(keys: list[bytes]) -> dict[bytes, bytes]:
    rows: dict[bytes, bytes] = {}
    with suppress(OSError, *_FAILURES), _database() as database:
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            rows.update(_whole_rows(database, keys[start : start + _KEYS_PER_QUERY]))
    return rows


def _whole_rows(database: sqlite3.Connection, keys: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    marks = ",".join("?" * len(keys))
    found = database.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", keys)
    for key, vector, checksum in found:
        are_bytes = isinstance(key, bytes) and isinstance(vector, bytes)
        if are_bytes and checksum == _checksum(key, vector):
            yield key, vector


def _write(rows: dict[bytes, bytes]) -> None:
    checked = [(key, vector, _checksum(key, vector)) for key, vector in rows.items()]
    with suppress(OSError, *_FAILURES), _database() as database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", checked)
        if dict(_whole_rows(database, list(rows))) != rows:
            raise sqlite3.DatabaseError("the index does not find what was just written")
        oldest = "rowid <= (SELECT max(rowid) FROM vectors) - ?"
        database.execute(f"DELETE FROM vectors WHERE {oldest}", [MOST_ENTRIES])


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """One transaction. A damaged file is removed, so that the next one starts afresh."""
    path = cache_path()
    if path is None:
        raise OSError("the cache is switched off")
    if not path.exists():
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)  # SQLite gives its journal the same mode
        path.with_name(_OLD_FILE).unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_TABLE.replace("TABLE", "TABLE IF NOT EXISTS"))
            schema = database.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")
            if schema.fetchall() != [(_TABLE,)]:
                raise sqlite3.DatabaseError("the table has another shape")
            yield database
    except _FAILURES as error:
        if not getattr(error, "sqlite_errorname", "").startswith(_PASSING):
            path.unlink()
        raise
