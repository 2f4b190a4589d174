"""Documents in, one titled summary per topic, file or value of a column out."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from relis_gym.agents import Agent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.grouping.columns import Where, matching
from relis_gym.grouping.counting import share_of
from relis_gym.grouping.divisions import divide
from relis_gym.grouping.parts import Part
from relis_gym.grouping.representatives import off_theme
from relis_gym.grouping.themes import find_themes, has_several_themes
from relis_gym.reward_models import REWARDS, RewardSpec, make_reward, notices
from relis_gym.reward_models.concepts.novelty import nothing_is_new
from relis_gym.reward_models.concepts.query import matches_nothing
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summarize import as_cluster, summarize
from relis_gym.summarizing.summary import NOTHING_NEW, Summary
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.indices import checked_indices

UNMATCHED = "Nothing here matches the query, so this summary is a general one."
_QUOTES = 3  # for a theme that has no themes within it


def brief(
    documents: Cluster | Iterable[str] | str,
    *,
    by: str = "topic",
    where: Where | None = None,
    reward: RewardSpec = "default",
    agent: Agent | str = "td",
    seed: int = 0,
    language: str | None = None,
    request: Request | None = None,
    arrange: bool = True,
    **asked: Any,
) -> list[Group]:
    """Summarise each topic, each document, or the rows with each value of the column `by`.

    `where` chooses rows, as `{"stars": [1, 2]}` does. The other options are those of `summarize`:
    each group has the whole budget, and `keep` and `drop` count sentences in the whole cluster.
    """
    request = (request or Request(readable=True)).but(**asked)
    cluster = as_cluster(documents, language).under(request)
    for name in ("keep", "drop"):
        checked_indices(getattr(request, name), len(cluster.sentences), name)
    chosen = Part.of(cluster, np.flatnonzero(matching(cluster, where)))
    if left_out := np.setdiff1d(list(request.keep), chosen.sentences).tolist():
        raise RelisError(f"sentence {left_out[0]} is in keep, but the filter leaves its row out")

    reward = reward if reward in REWARDS else make_reward(reward)  # a file is read once
    if hasattr(reward, "for_parts_of"):  # saved preferences would take a group for other documents
        reward = reward.for_parts_of(cluster)

    options = {"reward": reward, "agent": agent, "seed": seed, "arrange": arrange}
    with _each_notice_once():
        notices.warn_if_in_vain(chosen.cluster)
        groups = list(_groups(cluster, chosen, by, request, options))
    if not any(group.summary or group.note == NOTHING_NEW for group in groups):
        raise RelisError(_why_empty(chosen.cluster, _request_for(chosen, request)))
    return sorted(groups, key=lambda group: group.note == UNMATCHED)


def _groups(
    cluster: Cluster, chosen: Part, by: str, request: Request, options: dict[str, Any]
) -> Iterator[Group]:
    has_themes = by == "topic" and find_themes(chosen.cluster) is not None
    keeps_to_theme = has_themes and request.readable and not cluster.query
    asides = chosen.sentences[off_theme(chosen.cluster)] if keeps_to_theme else np.zeros(0, int)
    for division in divide(chosen.cluster, by):
        part = Part.of(chosen.cluster, division.documents).within(chosen)
        own = _request_for(part, request)
        is_theme = keeps_to_theme and not division.is_rest
        if is_theme:
            own = _without_asides(own, part, asides)
        summary, note = _summarize_part(division.title, part, own, options)
        if summary and is_theme and not has_several_themes(part.cluster):
            summary = _best_few(summary)
        size = share_of(len(part.documents), len(chosen.documents), chosen.cluster)
        # What is said of one product is no support for what is said of another.
        searched = chosen if by in ("topic", "document") else part
        yield Group.made(division.title, size, note, summary, cluster, part, searched)


def _request_for(part: Part, request: Request) -> Request:
    return request.but(keep=part.own_indices(request.keep), drop=part.own_indices(request.drop))


def _without_asides(request: Request, part: Part, asides: Ints) -> Request:
    """Drop what a theme's rows say of other things, unless nothing would be left."""
    drop = {*request.drop, *part.own_indices(asides)} - set(request.keep)
    narrowed = request.but(drop=sorted(drop))
    return request if _why_empty(part.cluster, narrowed) else narrowed


def _best_few(summary: Summary) -> Summary:
    """Rows that all make one point are shown by a few, however many would fit."""
    task = summary.task
    runs = sorted(task.rules.runs(summary.indices), key=task.reward.score_one, reverse=True)
    kept = [run for run in runs if np.isin(run, task.rules.kept).any()]
    shown = [*kept, *(run for run in runs if run not in kept)][: max(_QUOTES, len(kept))]
    held = {index for run in shown for index in run}
    return replace(summary, indices=tuple(index for index in summary.indices if index in held))


def _summarize_part(
    title: str, part: Part, request: Request, options: dict[str, Any]
) -> tuple[Summary | None, str | None]:
    cluster, note = part.cluster, None
    if cause := _why_empty(cluster, request):
        return None, f"{cause[0].upper()}{cause[1:]}."
    if not request.keep and nothing_is_new(cluster):
        return None, NOTHING_NEW
    if matches_nothing(cluster):
        cluster, request = cluster.asked(known=cluster.known), request.but(query=None)
        note = UNMATCHED
    options = options | {"agent": copy(options["agent"])}  # each summary keeps its own
    try:
        return summarize(cluster, request=request, **options), note
    except RelisError as error:
        if not request.keep:
            raise
        raise RelisError(f"in the group {title!r}, {error}") from error


def _why_empty(cluster: Cluster, request: Request) -> str | None:
    if not cluster.sentences:
        return "there are no sentences to summarise"
    lengths = np.delete(cluster.lengths, list(request.drop))
    if not len(lengths):
        return "every sentence is dropped"
    words = request.words_for(cluster)
    if lengths.min() > words and not (request.sentences or request.keep):
        return f"nothing fits in {words} words: the shortest sentence has {lengths.min()} words"
    return None


@contextmanager
def _each_notice_once() -> Iterator[None]:
    said = set()

    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        repeated = message in said
        said.add(message)
        return not repeated

    notices.logger.addFilter(is_new)
    try:
        yield
    finally:
        notices.logger.removeFilter(is_new)
