"""Documents, what a person has chosen about them, and the results that follow."""

import logging
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from relis_gym.agents import Agent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request, as_known
from relis_gym.grouping.divisions import omitted_topics
from relis_gym.output.wording import Result
from relis_gym.pages.folder import Unread, current_files, unread_part
from relis_gym.pages.workspace_file import ROUNDS, Choices, WorkspaceFile, files_read
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.preferences.matching import is_any_here
from relis_gym.reward_models.preferences.saved import Preferences, Start, starting_point
from relis_gym.summarizing.briefing import brief
from relis_gym.summarizing.summarize import summarize
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import collecting_warnings
from relis_gym.support.storage import PathLike
from relis_gym.tuning import Tuner

logger = logging.getLogger(__name__)
T = TypeVar("T")

_SECRETS_HONOURED = 5  # restarts that an open tab outlives
_QUESTIONS_KEPT = 50


class _Memo(NamedTuple):
    inputs: Hashable
    value: Any
    warnings: list[str]


class Workspace:
    """With `save`, every change is on disk before it counts. A change that fails changes nothing.

    The words and the query of `request`, where it has them, replace those that were saved.
    With `answers_only`, the file is one of preferences, as `relis tune` keeps.
    """

    def __init__(
        self,
        cluster: Cluster,
        request: Request,
        *,
        reward: RewardSpec = "default",
        agent: Agent | str = "td",
        seed: int = 0,
        save: PathLike | None = None,
        answers_only: bool = False,
    ) -> None:
        self.cluster = cluster
        self.request = request
        self.save = save
        self.answers_only = answers_only
        self._agent = agent
        self._seed = seed
        self._memos: dict[str, _Memo] = {}
        start, answers = starting_point(reward, cluster, save if answers_only else None)
        self._start_afresh = start
        files = tuple(current_files(cluster).values())
        choices = Choices(words=request.words_for(cluster), seen=files, answers=answers)
        self.stored = WorkspaceFile(choices=choices, start=start, files=files_read(cluster))
        if save is not None and not answers_only and Path(save).exists():
            self._resume(save, asked=None if reward == "default" else start)
        self.stored.start.reward()  # one that cannot be had is refused now
        words = request.words or self.choices.words
        query = request.query or self.choices.query
        choices = replace(self.choices, words=words, query=query)
        self.stored = replace(self.stored, choices=choices)

    @property
    def choices(self) -> Choices:
        return self.stored.choices

    def take_in(self, cluster: Cluster) -> None:
        """The files as they are now. What was chosen carries over, as it does at a restart."""
        if cluster is not self.cluster:
            # The readers are the same, so other words mean an edit, whatever the bytes say.
            files = tuple(file._replace(bytes=None) for file in self.stored.files)
            self.stored = replace(self.stored, files=files).migrated(cluster)
            self.cluster = cluster
            self._memos = {}

    def change(self, **changes: Any) -> None:
        """Refuse a change that would spoil the result on show, and say why."""
        before = self.choices
        after = replace(self.choices, **changes)
        try:
            self.result(after)
        except RelisError:
            if after.view == before.view and self._works(before):
                raise
        if after.query != before.query:
            questions = dict.fromkeys(filter(None, (after.query, before.query, *after.questions)))
            after = replace(after, questions=tuple(questions)[:_QUESTIONS_KEPT], rounds=ROUNDS)
        self._store(choices=after, start=self._start(after))

    def remember_address(self, port: int, secret_digest: str) -> None:
        digests = (*self.stored.secret_digests, secret_digest)[-_SECRETS_HONOURED - 1 :]
        self._store(port=port, secret_digests=digests)

    def result(self, choices: Choices) -> Result | None:
        """What the view shows, which in Compare is the summary. None if everything is read."""
        if self._unread(choices).cluster is None:
            return None
        if choices.view in ("briefing", "minutes"):
            return self._brief(choices, "minutes" if choices.view == "minutes" else choices.by)
        if choices.view == "compare":
            self.tuner(choices).question()
        return self.tuner(choices).summary() if choices.own_answers else self.untuned(choices)

    def warnings(self) -> list[str]:
        """What to know about the result on show, such as that a model could not be had."""
        result = self.result(self.choices)
        warnings = list(filter(None, [getattr(self._agent, "notice", None)]))
        if not isinstance(result, Summary):
            return (
                list(dict.fromkeys(warnings + self._memos["briefing"].warnings)) if result else []
            )
        warnings += self._memos["tuner" if self.choices.own_answers else "summary"].warnings
        if result.indices and (omitted := omitted_topics(result.cluster, result.indices)):
            warnings.append(f"{omitted}. The briefing summarises each")
        return list(dict.fromkeys(warnings))

    def untuned(self, choices: Choices) -> Summary:
        """The summary before any answer in Compare."""
        start = self._start(choices) if choices.own_answers else self._start_afresh
        is_compared = choices.view == "compare" or choices.own_answers  # which teaches the reward
        agent = "td" if is_compared else self._agent
        return self._computed("summary", summarize, choices, start, agent=agent)

    def tuner(self, choices: Choices) -> Tuner:
        tuner = self._computed("tuner", Tuner, choices, self._start(choices))
        if tuner.written != choices.answers:
            tuner.replay(choices.answers)
        return tuner

    def preferences(self) -> Preferences:
        return Preferences.of(self.cluster, self.stored.start, self.choices.answers)

    def _resume(self, save: PathLike, asked: Start | None) -> None:
        saved = WorkspaceFile.load(save)
        if not is_any_here(saved.files, self.cluster):
            raise RelisError(f"{save} is about other documents: none of its files is here")
        saved = saved.migrated(self.cluster)
        if saved.choices.answers:  # nothing else ties a workspace to a reward
            self.stored = replace(saved, start=saved.start.resumed(asked, save))
        else:
            choices = replace(saved.choices, answers=self.choices.answers)
            self.stored = replace(saved, choices=choices, start=self.stored.start)

    def _start(self, choices: Choices) -> Start:
        """Answers stay with the reward that they were given on, whatever the default becomes."""
        return self.stored.start if choices.answers else self._start_afresh

    def _brief(self, choices: Choices, by: str) -> Result:
        return self._computed(
            "briefing", brief, choices, self._start_afresh, by=by, agent=self._agent
        )

    def _computed(
        self, kind: str, job: Callable[..., T], choices: Choices, start: Start, **options: Any
    ) -> T:
        def compute() -> T:
            cluster, request = self.asked(choices)
            if choices.view == "minutes":  # they list all, unless the command gave a length
                request = request.but(words=self.request.words)
            return job(cluster, reward=start.spec(), seed=self._seed, request=request, **options)

        asked = choices.query, choices.words, choices.left_out, choices.own_marks
        return self._memo(kind, (asked, start, *options.values()), compute)

    def asked(self, choices: Choices) -> tuple[Cluster, Request]:
        """The unread documents, and the request in their sentences' indices."""
        cluster, known, old = self._unread(choices)
        if cluster is None:
            raise RelisError("nothing is new: every file is marked as read")
        kept = set(choices.kept)
        named = {*choices.kept, *choices.removed}
        decided = [(i, s.text) for i, s in enumerate(cluster.sentences) if s.text in named]
        keep = {text: index for index, text in reversed(decided) if text in kept}
        if kept - set(keep):
            logger.warning("a kept sentence is left out while its file is marked as read")
        drop = old | {index for index, text in decided if text not in kept}
        return cluster, self.request.but(
            words=choices.words,
            query=choices.query,
            known=(*as_known(self.request.known), *known),
            keep=sorted(keep.values()),
            drop=sorted(drop - set(keep.values())),
        )

    def _unread(self, choices: Choices) -> Unread:
        read = choices.left_out
        return self._memo("unread", read, lambda: unread_part(self.cluster, read))

    def _works(self, choices: Choices) -> bool:
        with suppress(RelisError):
            self.result(choices)
            return True
        return False

    def _store(self, **changes: Any) -> None:
        stored = replace(self.stored, **changes)
        if self.save is not None and stored != self.stored:
            answers = Preferences.of(self.cluster, stored.start, stored.choices.answers)
            (answers if self.answers_only else stored).save(self.save)
        self.stored = stored

    def _memo(self, kind: str, inputs: Hashable, compute: Callable[[], T]) -> T:
        """The last value of each kind is kept, with the warnings that computing it gave."""
        if kind not in self._memos or self._memos[kind].inputs != inputs:
            with collecting_warnings() as warnings:
                value = compute()
            self._memos[kind] = _Memo(inputs, value, warnings)
        return self._memos[kind].value


def as_on_the_page(
    path: PathLike, cluster: Cluster, request: Request, reward: RewardSpec
) -> tuple[Cluster, Request, RewardSpec]:
    """What to summarise, given the read files, marks and answers in a saved workspace."""
    if not Path(path).is_file():
        raise RelisError(f"cannot read {path}: there is no such file")
    workspace = Workspace(cluster, request, reward=reward, save=path)
    choices = replace(workspace.choices, query=request.query)
    if choices.own_answers:
        reward = workspace.preferences().for_parts_of(cluster)
    unread, marked = workspace.asked(choices)
    return unread, marked.but(words=request.words), reward
