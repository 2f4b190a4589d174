"""Everything that a person chose on the page, and the file that keeps it."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from relis_gym.data.cluster import Cluster
from relis_gym.pages.folder import carried_over
from relis_gym.reward_models.preferences.matching import (
    FileRecord,
    WrittenAnswer,
    as_read_now,
    files_of,
    first_index,
    holds_for,
    readings,
    sentences_of,
    texts_from_json,
)
from relis_gym.reward_models.preferences.saved import WORKSPACE, Preferences, Start
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.storage import PathLike, write_atomically

VIEWS = ("summary", "briefing", "minutes", "compare")
ROUNDS = 10  # answers that are worth giving in Compare; later ones change less and less


class Mark(NamedTuple):
    """A sentence that is kept or else removed."""

    text: str
    keep: bool
    query: str | None = None  # see `holds_for`
    lapsed: bool = False  # no file holds the sentence

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        mark = cls(**record)
        if not isinstance(mark.text, str) or not isinstance(mark.query, str | None):
            raise ValueError("a kept or removed sentence is malformed")
        return mark


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Files go by their content and sentences by their text, so the folder may move and grow."""

    view: str = "summary"
    query: str | None = None
    words: int
    by: str = "topic"  # what a briefing groups by
    questions: tuple[str, ...] = ()  # that were asked, the latest first
    read: tuple[FileRecord, ...] = ()
    everything: bool = False  # what was read is shown too
    seen: tuple[FileRecord, ...] = ()  # any other unread file is offered as new
    marks: tuple[Mark, ...] = ()
    answers: tuple[WrittenAnswer, ...] = ()
    rounds: int = ROUNDS

    def __post_init__(self) -> None:
        check_choice("view", self.view, VIEWS)
        check_count("the length", self.words)
        check_count("the number of answers", self.rounds, 0)

    @property
    def left_out(self) -> tuple[FileRecord, ...]:
        return () if self.everything else self.read

    @property
    def own_marks(self) -> tuple[Mark, ...]:
        """Those that hold for the present query."""
        return tuple(m for m in self.marks if holds_for(m.query, self.query) and not m.lapsed)

    @property
    def kept(self) -> tuple[str, ...]:
        return tuple(mark.text for mark in self.own_marks if mark.keep)

    @property
    def removed(self) -> tuple[str, ...]:
        return tuple(mark.text for mark in self.own_marks if not mark.keep)

    @property
    def own_answers(self) -> tuple[WrittenAnswer, ...]:
        return tuple(answer for answer in self.answers if holds_for(answer.query, self.query))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "read": [file.to_json() for file in self.read],
            "seen": [file.to_json() for file in self.seen],
            "marks": [mark._asdict() for mark in self.marks],
            "answers": [answer.to_json() for answer in self.answers],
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
            everything=bool(record.get("everything")),  # since version 3
            seen=tuple(map(FileRecord.from_json, record["seen"])),
            marks=tuple(map(Mark.from_json, record["marks"])),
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
        choices = self.choices
        current = first_index(cluster)
        marked = [mark.text for mark in choices.marks if not mark.lapsed]
        found = readings([*marked, *sentences_of(choices.answers)], cluster, self.files)
        marks = (
            mark._replace(text=text, lapsed=text not in current)
            for mark in choices.marks
            for text in as_read_now([mark.text], {} if mark.lapsed else found)
        )
        answers = tuple(answer.read_as(found) for answer in choices.answers)
        familiar = {file.name for file in choices.read + choices.seen}
        choices = replace(
            choices,
            marks=tuple(dict.fromkeys(marks)),
            answers=answers,
            read=carried_over(choices.read, cluster, familiar),
            seen=carried_over(choices.seen, cluster, familiar),
        )
        return replace(self, choices=choices, files=files_read(cluster))

    def to_bytes(self) -> bytes:
        record = {
            **WORKSPACE.stamp,
            **self.choices.to_json(),
            **self.start.to_json(),
            "files": [file.to_json() for file in self.files],
            "port": self.port,
            "secret_digests": self.secret_digests,
        }
        return json.dumps(record, indent=1).encode() + b"\n"

    def save(self, path: PathLike) -> None:
        write_atomically(path, self.to_bytes(), private=True)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with WORKSPACE.reading(path):
            record = json.loads(Path(path).read_bytes())
            WORKSPACE.check(record, path)
            if record["version"] == 1:
                record = _from_version_1(record)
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


def files_read(cluster: Cluster) -> tuple[FileRecord, ...]:
    """The records that `WorkspaceFile.files` holds."""
    return tuple(file for file in files_of(cluster).values() if file.was_read)


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    marks = [
        {"text": text, "keep": name == "kept"}
        for name in ("kept", "removed")
        for text in texts_from_json(record[name])
    ]
    return record | {"marks": marks, "questions": [], "seen": record["files"], "rounds": ROUNDS}
