"""One reader's answers about one set of documents: a file, and a reward like any other."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.base import Reward, bind_reward
from relis_gym.reward_models.coverage import Coverage
from relis_gym.reward_models.preferences.answers import CHOICES, Answer
from relis_gym.reward_models.preferences.posterior import Posterior
from relis_gym.reward_models.registry import stored_reward
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Format, PathLike, write_atomically

PREFERENCES = Format("preferences", 1)

Written = tuple[tuple[str, ...], tuple[str, ...], str]


def text_fingerprint(cluster: Cluster) -> str:
    """Of the documents' words alone, so that it outlives renaming and new rules for sentences."""
    texts = sorted(" ".join(document.text.split()) for document in cluster.documents)
    return hashlib.sha256("\n".join(texts).encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Preferences(Reward):
    """Answers are kept as sentences, not indices, and replayed onto the `base` reward."""

    fingerprint: str
    base: str
    written: tuple[Written, ...]

    @classmethod
    def of(cls, cluster: Cluster, base: str, answers: list[Answer]) -> Self:
        def texts(summary: tuple[int, ...]) -> tuple[str, ...]:
            return tuple(cluster.sentences[index].text for index in summary)

        written = tuple((texts(a), texts(b), choice) for a, b, choice in answers)
        return cls(text_fingerprint(cluster), base, written)

    def answers(self, cluster: Cluster) -> list[Answer]:
        index = {s.text: number for number, s in reversed(list(enumerate(cluster.sentences)))}
        known = all(text in index for a, b, _ in self.written for text in a + b)
        if not known or text_fingerprint(cluster) != self.fingerprint:
            raise RelisError(
                "the saved preferences are about other documents, or these have changed since"
            )
        return [
            Answer(tuple(index[text] for text in a), tuple(index[text] for text in b), choice)
            for a, b, choice in self.written
        ]

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        answers, base = self.answers(cluster), stored_reward(self.base)
        if isinstance(base, Preferences):
            raise RelisError(f"preferences cannot start from other preferences: {self.base}")
        posterior = Posterior(bind_reward(base, cluster, words))
        for answer in answers:
            posterior.learn(answer)
        return posterior.reward()

    def save(self, path: PathLike) -> None:
        answers = [dict(zip(Answer._fields, row, strict=True)) for row in self.written]
        record = {"fingerprint": self.fingerprint, "base": self.base, "answers": answers}
        write_atomically(path, json.dumps(PREFERENCES.stamp | record, indent=1).encode() + b"\n")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with PREFERENCES.reading(path):
            record = json.loads(Path(path).read_bytes())
            PREFERENCES.check(record, path)
            written = tuple((tuple(a["a"]), tuple(a["b"]), a["choice"]) for a in record["answers"])
            for a, b, choice in written:
                if choice not in CHOICES or not all(isinstance(text, str) for text in a + b):
                    raise ValueError("an answer is malformed")
            return cls(str(record["fingerprint"]), str(record["base"]), written)
