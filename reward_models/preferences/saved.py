"""One reader's answers about one set of documents: a file, and a reward like any other."""

import json
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import Coverage, Reward, RewardFunction, bind_reward
from relis_gym.reward_models.preferences import Answer
from relis_gym.reward_models.preferences.matching import (
    FileRecord,
    WrittenAnswer,
    changes,
    files_of,
    is_any_here,
    placed,
    readings,
    sentences_of,
    words_digest,
)
from relis_gym.reward_models.preferences.posterior import Posterior
from relis_gym.reward_models.registry import (
    RETIRED,
    REWARDS,
    RewardSpec,
    fixed_name,
    make_reward,
    reward_name,
    stored_reward,
)
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Format, PathLike, check_writable, write_atomically

# The reward that a reader's answers start from, and how a file names it.

# Answers that were given on a retired reward are refitted on its successor.
# The name alone, or as a term in the name of a `WeightedSum`.
_NAMES_RETIRED = re.compile(rf"(?:^|(?<=× ))(?:{'|'.join(RETIRED)})(?=$| \+ )")


@dataclass(frozen=True)
class Start:
    """A file can bring back a shipped or a saved reward. Code has to be given again."""

    name: str  # a fixed name or an absolute path; for code, `module:name` or the object's own name
    is_code: bool = False
    given: RewardFunction | None = field(default=None, compare=False)

    @classmethod
    def of(cls, reward: RewardSpec) -> Self:
        made = make_reward(reward)
        if not isinstance(reward, str | os.PathLike):
            return cls(reward_name(reward), True, made)
        if reward in REWARDS:
            return cls(fixed_name(str(reward)), False, made)
        if Path(reward).is_file():
            return cls(str(Path(reward).resolve()), False, made)
        return cls(str(reward), True, made)

    def reward(self) -> RewardFunction:
        if self.given is not None:
            return self.given
        if self.is_code:
            raise RelisError(
                f"the saved answers start from your own reward, {self.name}, and a file never "
                "imports code: give that reward and the file to tune, serve or Tuner again"
            )
        return stored_reward(self.name)

    def spec(self) -> RewardSpec:
        """The reward, or "default" by that name, for which another may stand in."""
        return "default" if self == Start(fixed_name("default")) else self.reward()

    def resumed(self, asked: "Start | None", path: object) -> "Start":
        """The start of the answers in `path`, for a run that may have `asked` for one."""
        if asked is not None and asked != self:
            raise RelisError(f"{path} was started from the reward {self.name}")
        return asked or self

    def to_json(self) -> dict[str, Any]:
        return {"base": self.name, "base_is_code": self.is_code}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        name = _NAMES_RETIRED.sub(lambda found: RETIRED[found[0]], str(record["base"]))
        return cls(name, bool(record.get("base_is_code", False)))


logger = logging.getLogger(__name__)


# The file.

PREFERENCES = Format("preferences", 3)
WORKSPACE = Format("workspace", 3)  # the page's file, which holds answers among other choices

_OTHER_DOCUMENTS = "the saved preferences are about other documents, or these have changed since"
_CHANGES_NAMED = 3


@once_per_cluster
def _fingerprint(cluster: Cluster) -> str:
    return words_digest(document.text for document in cluster.documents)


@dataclass(frozen=True, eq=False)
class Preferences(Reward):
    """Answers that are replayed onto the reward that they `start` from."""

    start: Start
    written: tuple[WrittenAnswer, ...]
    fingerprint: str | None  # of the words of all documents; None if they may grow and change
    files: tuple[FileRecord, ...] = ()  # version 1 listed none

    @classmethod
    def of(cls, cluster: Cluster, start: Start, written: Iterable[WrittenAnswer]) -> Self:
        files = tuple(files_of(cluster).values())
        return cls(start, tuple(written), _fingerprint(cluster), files)

    @property
    def base(self) -> str:
        return self.start.name

    def migrated(self, cluster: Cluster) -> tuple[WrittenAnswer, ...]:
        """The answers in the sentences as they are read now. Other documents are refused."""
        self._check_files(cluster)
        wanted = sentences_of(self.written)
        found = readings(wanted, cluster, self.files)
        if lost := [text for text in wanted if text not in found]:
            if len(lost) >= len(found) and not self.files and not self._has_words_of(cluster):
                share = f"only {len(found)} of their {len(wanted)} sentences are here"
                raise RelisError(f"{_OTHER_DOCUMENTS}: {share}")
            logger.warning(
                "%d of the %d sentences in the saved preferences were not found, such as %r; "
                "the answers apply without them",
                *(len(lost), len(wanted), lost[0][:80]),
            )
        return tuple(answer.read_as(found) for answer in self.written)

    def answers(self, cluster: Cluster) -> list[Answer]:
        return [answer.placed(cluster) for answer in self.migrated(cluster)]

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        return self.for_parts_of(cluster).bind(cluster, words)

    def for_parts_of(self, cluster: Cluster) -> "_Replayed":
        """A reward for any of the cluster's documents, such as a group of a briefing."""
        written = self.migrated(cluster)
        base = self.start.reward()
        if isinstance(base, Preferences):
            raise RelisError(f"preferences cannot start from other preferences: {self.base}")
        return _Replayed(replace(self.start, given=base), written)

    def to_bytes(self) -> bytes:
        record = {
            **PREFERENCES.stamp,
            "fingerprint": self.fingerprint,
            **self.start.to_json(),
            "files": [file.to_json() for file in self.files],
            "answers": [answer.to_json() for answer in self.written],
        }
        return json.dumps(record, indent=1).encode() + b"\n"

    def save(self, path: PathLike) -> None:
        write_atomically(path, self.to_bytes(), private=True)  # it quotes the documents

    @classmethod
    def load(cls, path: PathLike, *, or_workspace: bool = True) -> Self:
        with PREFERENCES.reading(path):
            record = json.loads(Path(path).read_bytes())
            is_workspace = or_workspace and record.get("format") == WORKSPACE.stamp["format"]
            (WORKSPACE if is_workspace else PREFERENCES).check(record, path)
            return cls.from_json(record)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        written = tuple(map(WrittenAnswer.from_json, record["answers"]))
        files = tuple(map(FileRecord.from_json, record.get("files", ())))
        return cls(Start.from_json(record), written, record.get("fingerprint"), files)

    def _has_words_of(self, cluster: Cluster) -> bool:
        return _fingerprint(cluster) == self.fingerprint

    def _check_files(self, cluster: Cluster) -> None:
        if self.fingerprint is None:
            if not is_any_here(self.files, cluster):
                raise RelisError(f"{_OTHER_DOCUMENTS}: none of their files is here")
        elif self.files and not self._has_words_of(cluster):
            changed = changes(self.files, files_of(cluster))
            more = len(changed) - _CHANGES_NAMED
            if named := changed[:_CHANGES_NAMED] + [f"and {more} more"] * (more > 0):
                raise RelisError(f"{_OTHER_DOCUMENTS}: {', '.join(named)}")


@dataclass(frozen=True, eq=False)
class _Replayed(Reward):
    """Answers in the sentences as they are read now, of which a cluster may hold only some."""

    start: Start
    written: tuple[WrittenAnswer, ...]

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        prior = bind_reward(self.start.reward(), cluster, words)
        answers = placed(self.written, cluster, prior)
        if self.written and not answers:
            asked = self.written[-1].query
            given = f"for the query {asked!r}" if asked else "without a query"
            logger.warning("the saved answers were given %s, and do not apply here", given)
        return tuned(Posterior(prior, answers))


def tuned(posterior: Posterior) -> Coverage:
    """Rows are summarised by their themes, among which `preferred` gives the answers their say."""
    reward = posterior.reward()
    if posterior.has_learnt:
        before = posterior.prior.gains_after([])
        reward.preferred = (reward.gains_after([]) - before) / abs(before).max(initial=1e-9)
    return reward


def starting_point(
    reward: RewardSpec, cluster: Cluster, save: PathLike | None = None
) -> tuple[Start, tuple[WrittenAnswer, ...]]:
    """The reward for answers to revise, and the answers to carry on from `save` or `reward`."""
    start = Start.of(reward)
    earlier: Preferences | None = None
    if isinstance(start.given, Preferences):
        earlier = start.given
        start = earlier.start
    if save is not None:
        check_writable(save)
        if Path(save).exists():
            earlier = Preferences.load(save, or_workspace=False)  # which saving would cut down
            start = earlier.start.resumed(None if reward == "default" else start, save)
    return start, earlier.migrated(cluster) if earlier else ()
