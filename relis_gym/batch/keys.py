"""The key of a row names all that its summary depends on, so that a rerun knows what is done."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relis_gym.batch.rows import ORACLE, Settings
from relis_gym.data.entry import Entry
from relis_gym.data.request import DEFAULT_WORDS
from relis_gym.reward_models import REWARDS
from relis_gym.reward_models.provenance import reward_files
from relis_gym.reward_models.registry import fixed_name
from relis_gym.support.journal import digest
from relis_gym.support.sources import source_files
from relis_gym.version import __version__

_ALIASES_OF_0_1 = {"concepts-v1": "default", "features-v1": "relis"}


class Keys:
    """Make the reward and the agent first, so that the code behind their names is imported."""

    def __init__(self, settings: Settings) -> None:
        self._settings, request = settings, settings.request
        # The words and the query are each row's own, where the request leaves them open.
        shared = replace(
            settings,
            request=request.but(words=None, query=None),
            reward=fixed_name(settings.reward),
        )
        files = [*reward_files(settings.reward), *source_files(settings.agent)]
        files += source_files(settings.features) if settings.features else []
        self.run = digest((shared, __version__), files)
        self._runs_of_0_1: dict[int, list[str]] = {}

    def of(self, entry: Entry) -> str:
        request, oracle = self._settings.request, self._settings.reward == ORACLE
        asked = self._words(entry), request.query or entry.query, entry.known
        content = entry.id, list(map(str, entry.files)), entry.texts, entry.problem
        references = entry.reference_texts if oracle else ()
        files = (*entry.files, *(entry.reference_files if oracle else ()))
        return f"{self.run}-{digest((asked, content, references), files)}"

    def of_release_0_1(self, entry: Entry) -> Iterator[str]:
        """The keys that release 0.1.0 gave to the same work. Its `default` was concepts-v1."""
        request = self._settings.request
        if any(
            (request.query, request.known, request.keep, request.drop, entry.query, entry.known)
        ):
            return
        fields = ("id", "files", "reference_files", "texts", "reference_texts", "problem")
        described = _Described("Entry", {name: getattr(entry, name) for name in fields})
        own, words = digest(described, entry.files), self._words(entry)
        if words not in self._runs_of_0_1:
            self._runs_of_0_1[words] = list(_run_keys_of_0_1(self._settings, words))
        yield from (f"{run}-{own}" for run in self._runs_of_0_1[words])

    def _words(self, entry: Entry) -> int:
        request = self._settings.request
        return request.words or (None if request.sentences else entry.budget) or DEFAULT_WORDS


def _run_keys_of_0_1(settings: Settings, words: int) -> Iterator[str]:
    request, reward = settings.request, fixed_name(settings.reward)
    options = {
        "words": words,
        "sentences": request.sentences,
        "agent": settings.agent,
        "seed": settings.seed,
        "readable": request.readable,
    }
    rest = {name: getattr(settings, name) for name in ("language", "column", "strict", "scores")}
    files = [] if reward in REWARDS else [Path(reward)]
    for name in {reward, _ALIASES_OF_0_1.get(reward, reward)}:
        described = _Described("Settings", {"options": options, "reward": name, **rest})
        yield digest((described, "0.1.0"), files)


class _Described:
    """Has the `repr` of a dataclass with this name and these fields."""

    def __init__(self, name: str, fields: dict[str, object]) -> None:
        self._text = f"{name}({', '.join(f'{key}={value!r}' for key, value in fields.items())})"

    def __repr__(self) -> str:
        return self._text
