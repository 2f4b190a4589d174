"""Everything that a person chose on the page of `relis serve`, and the file that keeps it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from relis_gym.reward_models.preferences.files import FileRecord
from relis_gym.reward_models.preferences.saved import WrittenAnswer, texts_from_json
from relis_gym.reward_models.preferences.start import Start
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.storage import Format, PathLike, write_atomically

WORKSPACE = Format("workspace", 1)
VIEWS = ("summary", "briefing", "compare")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Files go by their content and sentences by their text, so the folder may move and grow."""

    view: str = "summary"
    query: str | None = None
    words: int
    by: str = "topic"  # what a briefing groups by
    read: tuple[FileRecord, ...] = ()
    kept: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    answers: tuple[WrittenAnswer, ...] = ()

    def __post_init__(self) -> None:
        check_choice("view", self.view, VIEWS)
        check_count("the length", self.words)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "read": [file._asdict() for file in self.read],
            "answers": [answer._asdict() for answer in self.answers],
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(
            view=record["view"],
            query=None if record["query"] is None else str(record["query"]),
            words=record["words"],
            by=str(record["by"]),
            read=tuple(map(FileRecord.from_json, record["read"])),
            kept=texts_from_json(record["kept"]),
            removed=texts_from_json(record["removed"]),
            answers=tuple(map(WrittenAnswer.from_json, record["answers"])),
        )


@dataclass(frozen=True, kw_only=True)
class WorkspaceFile:
    choices: Choices
    start: Start
    files: tuple[FileRecord, ...]
    # Where the page was last served, so that an open tab outlives a restart.
    port: int = 0
    secret_digests: tuple[str, ...] = ()

    def save(self, path: PathLike) -> None:
        record = {
            **WORKSPACE.stamp,
            **self.choices.to_json(),
            **self.start.to_json(),
            "files": [file._asdict() for file in self.files],
            "port": self.port,
            "secret_digests": self.secret_digests,
        }
        is_new = not Path(path).exists()
        write_atomically(path, json.dumps(record, indent=1).encode() + b"\n")
        if is_new:  # it is going to quote the documents, and later saves keep the mode
            Path(path).chmod(0o600)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with WORKSPACE.reading(path):
            record = json.loads(Path(path).read_bytes())
            WORKSPACE.check(record, path)
            try:
                choices = Choices.from_json(record)
            except RelisError as error:  # which `reading` would pass on without the file's name
                raise ValueError(error) from error
            return cls(
                choices=choices,
                start=Start.from_json(record),
                files=tuple(map(FileRecord.from_json, record["files"])),
                port=int(record["port"]),
                secret_digests=texts_from_json(record["secret_digests"]),
            )
