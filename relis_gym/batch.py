"""Summarise a corpus into JSON Lines, in the corpus's order, in parallel, and resumably."""

import hashlib
import json
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

from relis_gym.agents import make_agent
from relis_gym.data.corpus import Entry, scan_corpus
from relis_gym.reward_models import REWARDS, make_reward
from relis_gym.reward_models.base import RewardFunction
from relis_gym.summary import summarize
from relis_gym.support import extras
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track
from relis_gym.support.storage import Format, PathLike, exclusive, write_atomically
from relis_gym.text.display import json_line
from relis_gym.text.document import Document
from relis_gym.version import __version__

logger = logging.getLogger(__name__)

SUMMARIES = Format("summaries", 1)
_CONNECT_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class Settings:
    options: dict[str, Any]  # the keyword arguments of `summarize`, less the reward and language
    reward: str = "default"
    language: str | None = None
    column: str | None = None
    strict: bool = False
    scores: bool = False


@dataclass(frozen=True)
class _Job:
    entry: Entry
    key: str
    settings: Settings
    # A worker on another machine cannot open our files, so it is sent their content.
    documents: list[Document] | None = None
    warnings: tuple[str, ...] = ()
    reward: RewardFunction | None = None

    def read(self) -> "_Job":
        warnings: list[str] = []
        options = {"column": self.settings.column, "strict": self.settings.strict}
        documents = self.entry.documents(**options, warn=warnings.append)
        return replace(self, documents=documents, warnings=tuple(warnings))


@lru_cache(maxsize=1)
def _load_reward(name: str, digest: str) -> RewardFunction:
    return make_reward(name)


def _run(job: _Job) -> dict[str, Any]:
    settings, row = job.settings, {**SUMMARIES.stamp, "id": job.entry.id, "key": job.key}
    try:
        job = job if job.documents else job.read()
        # A summariser is never handed the references, unless it is the labelled oracle.
        references = job.entry.references() if settings.reward == "rouge" else ()
        cluster = job.entry.cluster_of(job.documents or [], references, settings.language)
        reward = job.reward or _load_reward(settings.reward, job.key.partition("-")[0])
        row |= summarize(cluster, reward=reward, **settings.options).to_dict(scores=settings.scores)
    except RelisError as error:
        row["error"] = str(error)
    except Exception as error:  # one cluster must not take the others with it
        row["error"] = f"{type(error).__name__}: {error}"
    return row | ({"warnings": job.warnings} if job.warnings else {})


def _digest(description: Any, files: Iterable[Path]) -> str:
    digest = hashlib.sha256(ascii(description).encode())
    for path in files:
        with suppress(OSError), path.open("rb") as file:  # the reader will name an unreadable one
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


class _EarlierRows:
    """Rows of earlier runs, set aside while the output is written afresh in the right order."""

    def __init__(self, out: Path) -> None:
        self._out, self._path = out, out.with_name(f".{out.name}.resume")
        for _ in SUMMARIES.read_rows(out):  # refuses a file that is not ours
            pass
        self._file: BinaryIO = self._path.open("a+b")
        if out.exists():
            with out.open("rb") as file:
                self._file.writelines(chain([b"\n"], file))
            self._file.flush()
            os.fsync(self._file.fileno())
        self._file.seek(0)
        self.places: dict[str, int] = {}
        place = 0
        for line in self._file:
            with suppress(ValueError, KeyError):  # a line that a crash cut short
                if line.endswith(b"\n") and "error" not in (row := json.loads(line)):
                    self.places[row["key"]] = place
            place += len(line)

    def take(self, key: str) -> bytes:
        self._file.seek(self.places.pop(key))
        return self._file.readline()

    def close(self) -> None:
        self._file.close()

    def finish(self) -> None:
        """Keep what the run did not reuse, because it is somebody's result."""
        if self.places:
            names = (self._out.with_name(f"{self._out.name}.{number}.bak") for number in count(1))
            backup = next(name for name in names if not name.exists())
            write_atomically(backup, b"".join(map(self.take, list(self.places))))
            logger.warning("rows for other settings or documents were moved to %s", backup)
        self.close()
        self._path.unlink()


def run_batch(
    corpus: PathLike,
    out: PathLike,
    settings: Settings,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
) -> int:
    """Write one row per cluster, reusing those of an earlier run. Returns how many failed."""
    out, entries = Path(out), scan_corpus(corpus)
    entries = chain([next(entries)], entries)  # a bad corpus or setting fails before any writing
    reward = make_reward(settings.reward)
    make_agent(settings.options.get("agent", "td"))
    reward_files = [] if settings.reward in REWARDS else [Path(settings.reward)]
    run_key = _digest((settings, __version__), reward_files)
    plan: deque[tuple[str, bool]] = deque()  # each row's key, and whether it is there already
    failures = 0

    def missing() -> Iterator[_Job]:
        for entry in entries:
            key = f"{run_key}-{_digest(astuple(entry)[:-1], entry.files)}"
            plan.append((key, done := key in earlier.places))
            job = _Job(entry, key, settings)
            if not done and scheduler:
                with suppress(RelisError):  # the worker meets the same error, and reports it
                    job = replace(job.read(), reward=reward if reward_files else None)
            if not done:
                yield job

    with exclusive(out), ExitStack() as stack:
        execute = _executor(stack, jobs, scheduler)
        earlier = stack.enter_context(closing(_EarlierRows(out)))
        file = stack.enter_context(out.open("wb"))
        for row in track(execute(missing()), "summarising"):
            while (planned := plan.popleft())[1]:
                file.write(earlier.take(planned[0]))
            file.write(json_line(row).encode() + b"\n")
            file.flush()
            failures += "error" in row
            for message in [*row.get("warnings", ()), *filter(None, [row.get("error")])]:
                logger.warning("cluster %s: %s", row["id"], message)
        file.writelines(earlier.take(key) for key, _ in plan)
        file.flush()
        os.fsync(file.fileno())
        earlier.finish()
    return failures


def _executor(
    stack: ExitStack, jobs: int, scheduler: str | None
) -> Callable[[Iterator[_Job]], Iterable[dict[str, Any]]]:
    """Something that runs jobs as it draws them, and gives their rows in order."""
    if jobs == 1 and not scheduler:
        return lambda pending: map(_run, pending)
    from joblib import Parallel, delayed, parallel_config

    if scheduler:
        extras.require("dask", "--scheduler")
        from distributed import Client

        try:
            stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise RelisError(f"cannot reach the Dask scheduler at {scheduler}") from error
        stack.enter_context(parallel_config(backend="dask"))
    parallel = Parallel(n_jobs=-1 if scheduler else jobs, return_as="generator")
    return lambda pending: parallel(map(delayed(_run), pending))
