"""Everything that a person chose on the page, and the file that keeps it."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from relis_gym.data.cluster import Cluster
from relis_gym.pages.news import present_files
from relis_gym.reward_models.preferences.files import FileRecord
from relis_gym.reward_models.preferences.matching import as_read_now, first_index, readings
from relis_gym.reward_models.preferences.saved import WORKSPACE, Preferences
from relis_gym.reward_models.preferences.start import Start
from relis_gym.reward_models.preferences.written import WrittenAnswer, sentences_of, texts_from_json
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.storage import PathLike, write_atomically

VIEWS = ("summary", "briefing", "minutes", "compare")
ROUNDS = 10  # answers that are worth giving in Compare; later ones change less and less


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Files go by their content and sentences by their text, so the folder may move and grow."""

    view: str = "summary"
    query: str | None = None
    words: int
    by: str = "topic"  # what a briefing groups by
    questions: tuple[str, ...] = ()  # that were asked, the latest first
    read: tuple[FileRecord, ...] = ()
    seen: tuple[FileRecord, ...] = ()  # any other file is offered as new
    kept: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    lapsed: tuple[str, ...] = ()  # those kept and removed sentences that no file holds
    answers: tuple[WrittenAnswer, ...] = ()
    rounds: int = ROUNDS

    def __post_init__(self) -> None:
        check_choice("view", self.view, VIEWS)
        check_count("the length", self.words)
        check_count("the number of answers", self.rounds, 0)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "read": [file.to_json() for file in self.read],
            "seen": [file.to_json() for file in self.seen],
            "answers": [answer._asdict() for answer in self.answers],
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(
            view=record["view"],
            query=None if record["query"] is None else str(record["query"]),
            words=record["words"],
            by=str(record["by"]),
            questions=texts_from_json(record["questions"]),
            read=tuple(map(FileRecord.from_json, record["read"])),
            seen=tuple(map(FileRecord.from_json, record["seen"])),
            kept=texts_from_json(record["kept"]),
            removed=texts_from_json(record["removed"]),
            lapsed=texts_from_json(record["lapsed"]),
            answers=tuple(map(WrittenAnswer.from_json, record["answers"])),
            rounds=record["rounds"],
        )


@dataclass(frozen=True, kw_only=True)
class WorkspaceFile:
    choices: Choices
    start: Start
    files: tuple[FileRecord, ...]  # in which the sentences of `choices` stand
    # Where the page was last served, so that an open tab outlives a restart.
    port: int = 0
    secret_digests: tuple[str, ...] = ()

    def migrated(self, cluster: Cluster) -> Self:
        """For these files, as this release reads them. An edited sentence's choice lapses."""
        choices, present = self.choices, first_index(cluster)
        texts = {*choices.kept, *choices.removed, *sentences_of(choices.answers)}
        found = readings(texts - set(choices.lapsed), cluster, self.files)
        kept, removed = as_read_now(choices.kept, found), as_read_now(choices.removed, found)
        choices = replace(
            choices,
            kept=kept,
            removed=removed,
            lapsed=tuple(text for text in kept + removed if text not in present),
            answers=tuple(answer.read_as(found) for answer in choices.answers),
        )
        return replace(self, choices=choices, files=tuple(present_files(cluster).values()))

    def save(self, path: PathLike) -> None:
        record = {
            **WORKSPACE.stamp,
            **self.choices.to_json(),
            **self.start.to_json(),
            "files": [file._replace(sentences="").to_json() for file in self.files],
            "port": self.port,
            "secret_digests": self.secret_digests,
        }
        write_atomically(path, json.dumps(record, indent=1).encode() + b"\n", private=True)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with WORKSPACE.reading(path):
            record = json.loads(Path(path).read_bytes())
            WORKSPACE.check(record, path)
            if record["version"] == 1:
                record |= {"questions": [], "seen": record["files"], "lapsed": [], "rounds": ROUNDS}
            try:
                choices = Choices.from_json(record)
            except RelisError as error:  # which `reading` would pass on without the file's name
                raise ValueError(error) from error
            answers = Preferences.from_json(record)
            return cls(
                choices=choices,
                start=answers.start,
                files=answers.files,
                port=int(record["port"]),
                secret_digests=texts_from_json(record["secret_digests"]),
            )
