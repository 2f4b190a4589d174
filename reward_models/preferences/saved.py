"""One reader's answers about one set of documents: a file, and a reward like any other."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.mdp.coverage import Coverage
from relis_gym.mdp.reward import Reward, RewardFunction, bind_reward
from relis_gym.reward_models.answers import CHOICES, Answer
from relis_gym.reward_models.preferences.files import FileRecord, changes, files_of, words_digest
from relis_gym.reward_models.preferences.matching import find_sentences
from relis_gym.reward_models.preferences.posterior import Posterior
from relis_gym.reward_models.preferences.start import Start
from relis_gym.reward_models.registry import RewardSpec
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Format, PathLike, write_atomically

logger = logging.getLogger(__name__)

PREFERENCES = Format("preferences", 2)

_OTHER_DOCUMENTS = "the saved preferences are about other documents, or these have changed since"
_CHANGES_NAMED = 3


class WrittenAnswer(NamedTuple):
    """An answer in sentences, which outlive their indices."""

    a: tuple[str, ...]
    b: tuple[str, ...]
    choice: str

    @classmethod
    def of(cls, answer: Answer, cluster: Cluster) -> Self:
        a, b = (tuple(cluster.sentences[i].text for i in side) for side in (answer.a, answer.b))
        return cls(a, b, answer.choice)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        a, b, choice = record["a"], record["b"], record["choice"]
        if choice not in CHOICES:
            raise ValueError("an answer is malformed")
        return cls(texts_from_json(a), texts_from_json(b), choice)


def texts_from_json(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise ValueError("a list of texts is malformed")
    return tuple(value)


def _sentences(written: Iterable[WrittenAnswer]) -> list[str]:
    return list(dict.fromkeys(text for answer in written for text in answer.a + answer.b))


def placed(
    written: Sequence[WrittenAnswer], cluster: Cluster, *, verbatim: bool = False
) -> list[Answer]:
    """Each answer in the cluster's indices, less any sentences that it does not hold."""
    index = find_sentences(_sentences(written), cluster, verbatim=verbatim)

    def indices(texts: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(index[text] for text in texts if text in index))

    return [Answer(indices(a), indices(b), choice) for a, b, choice in written]


@once_per_cluster
def _fingerprint(cluster: Cluster) -> str:
    return words_digest(document.text for document in cluster.documents)


@dataclass(frozen=True, eq=False)
class Preferences(Reward):
    """Answers that are replayed onto the reward that they `start` from."""

    start: Start
    written: tuple[WrittenAnswer, ...]
    fingerprint: str  # of the words of all documents, as they were read then
    files: tuple[FileRecord, ...] = ()  # version 1 listed none

    @classmethod
    def of(cls, cluster: Cluster, start: Start, written: Iterable[WrittenAnswer]) -> Self:
        files = tuple(files_of(cluster).values())
        return cls(start, tuple(written), _fingerprint(cluster), files)

    @property
    def base(self) -> str:
        return self.start.name

    def check(self, cluster: Cluster) -> None:
        """Refuse other documents, and warn of sentences that are no longer read in these."""
        same_words = _fingerprint(cluster) == self.fingerprint
        listed = self.files and not same_words
        if changed := listed and changes(self.files, files_of(cluster)):
            more = len(changed) - _CHANGES_NAMED
            named = changed[:_CHANGES_NAMED] + [f"and {more} more"] * (more > 0)
            raise RelisError(f"{_OTHER_DOCUMENTS}: {', '.join(named)}")
        wanted = _sentences(self.written)
        found = find_sentences(wanted, cluster)
        lost = [text for text in wanted if text not in found]
        if not lost:
            return
        if len(lost) >= len(found) and not same_words:
            raise RelisError(
                f"{_OTHER_DOCUMENTS}: only {len(found)} of their {len(wanted)} sentences are here"
            )
        logger.warning(
            "%d of the %d sentences in the saved preferences were not found, such as %r; "
            "the answers apply without them",
            *(len(lost), len(wanted), lost[0][:80]),
        )

    def answers(self, cluster: Cluster) -> list[Answer]:
        self.check(cluster)
        return placed(self.written, cluster)

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        return self.for_parts_of(cluster).bind(cluster, words)

    def for_parts_of(self, cluster: Cluster) -> "_Replayed":
        """A reward for any of the cluster's documents, such as a group of a briefing."""
        answers, base = self.answers(cluster), self.start.reward()
        if isinstance(base, Preferences):
            raise RelisError(f"preferences cannot start from other preferences: {self.base}")
        return _Replayed(base, tuple(WrittenAnswer.of(answer, cluster) for answer in answers))

    def save(self, path: PathLike) -> None:
        record = {
            **PREFERENCES.stamp,
            "fingerprint": self.fingerprint,
            **self.start.to_json(),
            "files": [file._asdict() for file in self.files],
            "answers": [answer._asdict() for answer in self.written],
        }
        write_atomically(path, json.dumps(record, indent=1).encode() + b"\n")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with PREFERENCES.reading(path):
            record = json.loads(Path(path).read_bytes())
            PREFERENCES.check(record, path)
            written = tuple(map(WrittenAnswer.from_json, record["answers"]))
            files = record["files"] if record["version"] > 1 else ()
            return cls(
                Start.from_json(record),
                written,
                str(record["fingerprint"]),
                tuple(map(FileRecord.from_json, files)),
            )


@dataclass(frozen=True, eq=False)
class _Replayed(Reward):
    """Answers in the sentences as they are read now, of which a cluster may hold only some."""

    base: RewardFunction
    written: tuple[WrittenAnswer, ...]

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        answers = placed(self.written, cluster, verbatim=True)
        return Posterior(bind_reward(self.base, cluster, words), answers).reward()


def starting_point(reward: RewardSpec) -> tuple[Start, Preferences | None]:
    """The reward for answers to revise and, if `reward` is preferences, those to carry on."""
    start = Start.of(reward)
    if isinstance(start.given, Preferences):
        return start.given.start, start.given
    return start, None
