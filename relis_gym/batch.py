"""Summarise a corpus into JSON Lines, in the corpus's order, in parallel, and resumably."""

import logging
import pickle
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

from relis_gym.agents import AGENTS, make_agent
from relis_gym.data.corpus import corpus_files, scan_corpus
from relis_gym.data.entry import Entry
from relis_gym.data.request import DEFAULT_WORDS, Request, as_known
from relis_gym.mdp.reward import RewardFunction
from relis_gym.meaning.model_files import ModelUnavailable
from relis_gym.reward_models import REWARDS, make_reward
from relis_gym.reward_models.provenance import (
    AGENTS_WITHOUT_REWARD,
    reward_files,
    training_corpora,
    training_warning,
)
from relis_gym.reward_models.registry import fixed_name
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.errors import RelisError
from relis_gym.support.journal import Journal, Row, digest, open_journal
from relis_gym.support.plugins import source_files
from relis_gym.support.progress import collecting_warnings, track
from relis_gym.support.storage import Format, PathLike, check_writable, real_path
from relis_gym.support.workers import pack, workers
from relis_gym.text.display import json_line
from relis_gym.text.document import Document
from relis_gym.version import __version__

# A worker's part: from one cluster of a corpus to its row.

ORACLE = "rouge"  # the one reward that is handed the references


@dataclass(frozen=True, kw_only=True)
class Settings:
    request: Request = field(default_factory=lambda: Request(readable=True))
    reward: str = "default"
    features: str | None = None  # the user's, for a reward that was fitted on them
    agent: str = "td"
    of_agent: dict[str, Any] = field(default_factory=dict)  # its settings
    seed: int = 0
    language: str | None = None
    column: str | None = None
    encoding: str | None = None
    strict: bool = False
    scores: bool = False


@dataclass(frozen=True)
class Content:
    documents: list[Document]
    references: tuple[str, ...]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Job:
    entry: Entry
    key: str
    settings: Settings
    run_key: str  # follows the reward's file, which a worker keeps loaded
    # A worker on another machine can neither open our files nor import the user's code.
    content: Content | None = None
    packed_reward: bytes | None = None
    packed_agent: bytes | None = None

    def read(self) -> Content:
        settings = self.settings
        with collecting_warnings() as warnings:
            documents = self.entry.documents(column=settings.column, strict=settings.strict)
            references = self.entry.references() if settings.reward == ORACLE else ()
        return Content(documents, references, warnings)

    def for_another_machine(self, reward: bytes | None, agent: bytes | None) -> "Job":
        try:
            content = self.read()
        except RelisError as error:
            return replace(self, entry=Entry(self.entry.id, problem=str(error)))
        entry = replace(self.entry, texts=(), reference_texts=())
        return replace(self, entry=entry, content=content, packed_reward=reward, packed_agent=agent)


def make_row(job: Job) -> tuple[dict[str, Any], set[str]]:
    """The row, and the shipped models' training corpora that its cluster comes from."""
    settings = job.settings
    corpora = set()
    row: dict[str, Any] = {"id": job.entry.id, "key": job.key}
    row |= {"reward": fixed_name(settings.reward), "agent": settings.agent}
    with collecting_warnings() as warnings:
        try:
            content = job.content or job.read()
            warnings += content.warnings
            cluster = job.entry.cluster_of(content.documents, content.references, settings.language)
            source = job.packed_reward or settings.reward
            reward = _load_reward(source, settings.features, job.run_key)
            if job.packed_agent:
                agent = pickle.loads(job.packed_agent)
            else:
                agent = make_agent(settings.agent, seed=settings.seed, **settings.of_agent)
            request = settings.request.but(
                known=[*cluster.known, *as_known(settings.request.known)]
            )
            summary = summarize(cluster, request=request, reward=reward, agent=agent)
            row |= summary.to_dict(scores=settings.scores)
            corpora = training_corpora(cluster)
        except ModelUnavailable:  # it would fail every row alike
            raise
        except RelisError as error:
            row["error"] = str(error)
        except Exception as error:  # one cluster must not take the others with it
            row["error"] = f"{type(error).__name__}: {error}"
    if warnings:
        row["warnings"] = list(dict.fromkeys(warnings))
    return row, corpora


@lru_cache(maxsize=1)
def _load_reward(reward: str | bytes, features: str | None, run_key: str) -> RewardFunction:
    if isinstance(reward, bytes):
        return pickle.loads(reward)
    return make_reward(reward, features=features)


# The key of a row names all that its summary depends on, so that a rerun knows what is done.


class Keys:
    """Make the reward and the agent first, so that the code behind their names is imported."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        request = settings.request
        # The words and the query are each row's own, where the request leaves them open.
        shared = replace(
            settings,
            request=request.but(words=None, query=None, encoder=_encoder_identity(settings)),
            reward=fixed_name(settings.reward),
            of_agent=settings.of_agent | {"timeout": None},  # which changes no summary
        )
        files = [*reward_files(settings.reward), *source_files(settings.agent)]
        files += source_files(settings.features) if settings.features else []
        self.run = digest((shared, __version__), files)

    def of(self, entry: Entry) -> str:
        request = self._settings.request
        oracle = self._settings.reward == ORACLE
        asked = self._words(entry), request.query or entry.query, entry.known
        content = entry.id, list(map(str, entry.files)), entry.names, entry.texts, entry.problem
        references = entry.reference_texts if oracle else ()
        files = (*entry.files, *(entry.reference_files if oracle else ()))
        return f"{self.run}-{digest((asked, content, references), files)}"

    def _words(self, entry: Entry) -> int:
        request = self._settings.request
        return request.words or (None if request.sentences else entry.budget) or DEFAULT_WORDS


def _encoder_identity(settings: Settings) -> str | None:
    """The default encoders are pinned, and so go by the release."""
    if settings.request.encoder is None:
        return None
    from relis_gym.meaning.encoders import encoder_identity, encoder_or_words  # slow to import

    languages = [settings.language or "en"]
    return encoder_identity(encoder_or_words(settings.request.encoder, languages, warn=False))


# The run over a whole corpus.

__all__ = ["SUMMARIES", "Settings", "run_batch"]

logger = logging.getLogger(__name__)

SUMMARIES = Format("summaries", 1)


def run_batch(
    corpus: PathLike,
    out: PathLike,
    settings: Settings,
    *,
    columns: Mapping[str, str] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> int:
    """Write one row per cluster, reusing those of an earlier run. Returns how many failed."""
    entries = scan_corpus(corpus, columns=columns, encoding=settings.encoding)
    entries = chain([next(entries)], entries)  # a bad corpus or setting fails before any writing
    reward = make_reward(settings.reward, features=settings.features)
    agent = make_agent(settings.agent, seed=settings.seed, **settings.of_agent)
    own_code = settings.features or settings.reward
    _check_output(Path(out), Path(corpus))
    keys = Keys(settings)
    order: list[str] = []  # the key of each cluster's row
    failures = 0
    trained_on = set[str]()

    with (
        workers(jobs, scheduler) as parallel_map,
        open_journal(out, SUMMARIES, key=itemgetter("key"), dumps=json_line) as journal,
    ):
        pending: Iterable[Job] = _missing(entries, settings, keys, journal, order)
        if scheduler:
            packed = (
                None if settings.reward in REWARDS else pack(reward, own_code),
                None if settings.agent in AGENTS else pack(agent, settings.agent),
            )
            pending = (job.for_another_machine(*packed) for job in pending)
        for row, corpora in track(parallel_map(make_row, pending), "summarising"):
            journal.append(row)
            failures += "error" in row
            trained_on |= corpora
            for message in [*row.get("warnings", ()), *filter(None, [row.get("error")])]:
                logger.warning("cluster %s: %s", row["id"], message)
        if backup := journal.finish(order):
            logger.warning("rows for other settings or documents were moved to %s", backup)

    warning = training_warning(settings.reward, trained_on)
    if warning and settings.agent not in AGENTS_WITHOUT_REWARD:
        logger.warning("%s", warning)
    return failures


def _check_output(out: Path, corpus: Path) -> None:
    files = list(corpus_files(corpus))
    check_writable(out, inputs=files)
    clusters = {file.parent for file in files if file != corpus} - {corpus}
    if real_path(out).parent in map(real_path, clusters):
        raise RelisError(f"cannot write {out}: it would become a document of the corpus")


def _missing(
    entries: Iterable[Entry], settings: Settings, keys: Keys, journal: Journal, order: list[str]
) -> Iterator[Job]:
    """The jobs that are not done yet. Every entry's key is added to `order` on the way."""
    for entry in entries:
        key = keys.of(entry)
        order.append(key)
        if key not in journal or _lacked_a_model(journal[key]):
            yield Job(entry=entry, key=key, settings=settings, run_key=keys.run)


def _lacked_a_model(row: Row) -> bool:
    """Words stood in for the encoder that its key names, which may be there by now."""
    return any("relis models --download" in warning for warning in row.get("warnings", ()))
