"""A model's outputs on the disk, by model and text, so that no text is encoded twice.

The file holds a digest of each text, never the text. A vector still tells much about its text, so
only the user can read the file. When it is full, the oldest entries go. A cache that cannot be
used costs time and changes no result: each row has a checksum, and what is damaged is made again.
"""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from relis_gym.support.arrays import Floats
from relis_gym.support.progress import progress
from relis_gym.support.storage import cache_folder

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
