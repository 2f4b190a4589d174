"""A folder, what a person has chosen about it, and the summary, briefing and pairs that follow."""

import logging
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.inputs import as_known
from relis_gym.data.request import Request
from relis_gym.grouping.omissions import omitted_topics
from relis_gym.grouping.parts import Part
from relis_gym.pages.workspace_file import Choices, WorkspaceFile
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.preferences.files import digests_of, files_of
from relis_gym.reward_models.preferences.matching import find_sentences
from relis_gym.reward_models.preferences.saved import starting_point
from relis_gym.summarizing.briefing import Group, brief
from relis_gym.summarizing.summarize import summarize
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.support.logs import collecting_warnings
from relis_gym.support.storage import PathLike
from relis_gym.tuning import Tuner

logger = logging.getLogger(__name__)
T = TypeVar("T")

_SECRETS_HONOURED = 5  # restarts that an open tab outlives


class _Memo(NamedTuple):
    inputs: Hashable
    value: Any
    warnings: list[str]


class Workspace:
    """With `save`, every change is on disk before it counts. A change that fails changes nothing.

    The words and the query of `request`, where it has them, replace those that were saved.
    """

    def __init__(
        self,
        cluster: Cluster,
        request: Request,
        *,
        reward: RewardSpec = "default",
        seed: int = 0,
        save: PathLike | None = None,
    ) -> None:
        self.cluster = cluster
        self.files = {name: file for name, file in files_of(cluster).items() if file.was_read}
        self._request, self._seed, self.save = request, seed, save
        self._memos: dict[str, _Memo] = {}
        start, preferences = starting_point(reward)
        if preferences is not None:
            preferences.check(cluster)
        answers = preferences.written if preferences else ()
        choices = Choices(words=request.words_for(cluster), answers=answers)
        self.stored = WorkspaceFile(choices=choices, start=start, files=tuple(self.files.values()))
        if save is not None and Path(save).exists():
            saved = WorkspaceFile.load(save)
            if not digests_of(saved.files) & digests_of(self.stored.files):
                raise RelisError(f"{save} is about other documents: none of its files is here")
            if saved.choices.answers:  # nothing else ties a workspace to a reward
                start = saved.start.resumed(None if reward == "default" else start, save)
            self.stored = replace(saved, start=start, files=self.stored.files)
        given: dict[str, Any] = {"words": request.words, "query": request.query}
        kept, removed = map(self._as_read_now, (self.choices.kept, self.choices.removed))
        choices = replace(
            self.choices,
            kept=kept,
            removed=removed,
            **{name: value for name, value in given.items() if value},
        )
        self.stored = replace(self.stored, choices=choices)
        self._reward = start.reward()

    @property
    def choices(self) -> Choices:
        return self.stored.choices

    def change(self, **changes: Any) -> None:
        """Refuse a change that would spoil the result on show, and say why."""
        before, after = self.choices, replace(self.choices, **changes)
        try:
            self.result(after)
        except RelisError:
            if after.view == before.view and self._works(before):
                raise
        self._store(choices=after)

    def remember_address(self, port: int, secret_digest: str) -> None:
        digests = (*self.stored.secret_digests, secret_digest)[-_SECRETS_HONOURED - 1 :]
        self._store(port=port, secret_digests=digests)

    def result(self, choices: Choices) -> Summary | list[Group]:
        """The briefing if that is the view, and otherwise the summary."""
        inputs = replace(choices, view="summary")
        if choices.view == "briefing":
            return self._memo("briefing", replace(inputs, answers=()), lambda: self._brief(choices))
        if choices.view == "compare":
            self.tuner(choices).question()
        return self._memo("summary", replace(inputs, by=""), lambda: self._summarize(choices))

    def warnings(self) -> list[str]:
        """What to know about the result on show, such as that the query matches nothing."""
        result = self.result(self.choices)
        if not isinstance(result, Summary):
            return list(dict.fromkeys(self._memos["briefing"].warnings))
        warnings = list(self._memos["tuner" if self.choices.answers else "summary"].warnings)
        if omitted := omitted_topics(result.cluster, result.indices):
            warnings.append(f"{omitted}. The briefing summarises each")
        return list(dict.fromkeys(warnings))

    def tuner(self, choices: Choices) -> Tuner:
        def make() -> Tuner:
            cluster, request = self._asked(choices)
            return Tuner(cluster, reward=self._reward, seed=self._seed, request=request)

        tuner = self._memo("tuner", replace(choices, view="summary", by="", answers=()), make)
        if tuner.written != choices.answers:
            tuner.replay(choices.answers)
        return tuner

    def read_sources(self, choices: Choices) -> frozenset[str]:
        """The files that are marked as read. One that has changed since is unread again."""
        read = digests_of(choices.read)
        return frozenset(source for source, file in self.files.items() if file.digests & read)

    def _summarize(self, choices: Choices) -> Summary:
        if choices.answers:
            return self.tuner(choices).summary()
        cluster, request = self._asked(choices)
        return summarize(cluster, reward=self._reward, seed=self._seed, request=request)

    def _brief(self, choices: Choices) -> list[Group]:
        cluster, request = self._asked(choices)
        return brief(cluster, by=choices.by, reward=self._reward, seed=self._seed, request=request)

    def _asked(self, choices: Choices) -> tuple[Cluster, Request]:
        """The unread documents, and the request in their sentences' indices."""
        read = self.read_sources(choices)
        cluster = self._memo("unread", read, lambda: self._without(read))
        known = [document for document in self.cluster.documents if document.source in read]
        kept, named = set(choices.kept), {*choices.kept, *choices.removed}
        decided = [(i, s.text) for i, s in enumerate(cluster.sentences) if s.text in named]
        keep = {text: index for index, text in reversed(decided) if text in kept}
        if absent := len(kept) - len(keep):
            logger.warning("%d of the kept sentences are not in the unread files", absent)
        return cluster, self._request.but(
            words=choices.words,
            query=choices.query,
            known=(*as_known(self._request.known), *known),
            keep=sorted(keep.values()),
            drop=[index for index, text in decided if text not in kept],
        )

    def _as_read_now(self, texts: tuple[str, ...]) -> tuple[str, ...]:
        found, sentences = find_sentences(texts, self.cluster), self.cluster.sentences
        return tuple(sentences[found[text]].text if text in found else text for text in texts)

    def _without(self, read: frozenset[str]) -> Cluster:
        if not read:
            return self.cluster
        unread = [n for n, doc in enumerate(self.cluster.documents) if doc.source not in read]
        if not unread:
            raise RelisError("every file is marked as read, so nothing is left to summarise")
        return Part.of(self.cluster, np.array(unread)).cluster

    def _works(self, choices: Choices) -> bool:
        with suppress(RelisError):
            self.result(choices)
            return True
        return False

    def _store(self, **changes: Any) -> None:
        stored = replace(self.stored, **changes)
        if self.save is not None and stored != self.stored:
            stored.save(self.save)
        self.stored = stored

    def _memo(self, kind: str, inputs: Hashable, compute: Callable[[], T]) -> T:
        """The last value of each kind is kept, with the warnings that computing it gave."""
        if kind not in self._memos or self._memos[kind].inputs != inputs:
            with collecting_warnings() as warnings:
                value = compute()
            self._memos[kind] = _Memo(inputs, value, warnings)
        return self._memos[kind].value
