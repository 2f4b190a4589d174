"""Documents in, one titled summary per theme, topic, file or value of a column out."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from relis_gym import task
from relis_gym.agents import Agent, make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.grouping.columns import Where, matching
from relis_gym.grouping.divisions import Division, divide
from relis_gym.grouping.parts import Part, size_of
from relis_gym.grouping.themes import Theme, find_themes
from relis_gym.reward_models import REWARDS, RewardSpec, make_reward
from relis_gym.reward_models.concepts.query import matches_nothing
from relis_gym.reward_models.pairs.news import nothing_is_new
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.minutes import asks_for_minutes, minutes
from relis_gym.summarizing.summarize import as_cluster, summarize
from relis_gym.summarizing.summary import NOTHING_NEW, Summary
from relis_gym.summarizing.themed import SAY_NOTHING, answering_themes
from relis_gym.support.arrays import checked_indices
from relis_gym.support.errors import RelisError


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
    """Summarise each theme or topic, each document, or the rows with each value of the column `by`.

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
    if cause := _why_empty(chosen.cluster, _request_for(chosen, request)):
        raise RelisError(cause)

    reward = reward if reward in REWARDS else make_reward(reward)  # a file is read once
    if hasattr(reward, "for_parts_of"):  # saved preferences would take a group for other documents
        reward = reward.for_parts_of(cluster)

    if asks_for_minutes(cluster, by):
        asked_agent = make_agent(agent, seed=seed) if isinstance(agent, str) else agent
        return minutes(cluster, chosen, _request_for(chosen, request), reward, asked_agent)

    options = {"reward": reward, "agent": agent, "seed": seed, "arrange": arrange}
    with _each_notice_once():
        task.warn_if_in_vain(chosen.cluster)
        groups = list(_groups(cluster, chosen, by, request, options))
    return sorted(groups, key=lambda group: group.answered is False)


def _groups(
    cluster: Cluster, chosen: Part, by: str, request: Request, options: dict[str, Any]
) -> Iterator[Group]:
    answering = answering_themes(chosen.cluster) if by == "topic" else None
    for division in divide(chosen.cluster, by):
        part = Part.of(chosen.cluster, division.documents).within(chosen)
        own = _request_for(part, request)
        summary, why_empty, answered = _outcome(division, part.cluster, own, options, answering)
        # What is said of one product is no support for what is said of another.
        searched = chosen if by in ("topic", "document") else part
        size = size_of(chosen.cluster, division.documents)
        title, _, kind, theme = division
        group = Group.made(title, size, why_empty, summary, cluster, part, searched, kind, theme)
        yield group if answered is None else replace(group, answered=answered)


def _outcome(
    division: Division,
    cluster: Cluster,
    request: Request,
    options: dict[str, Any],
    answering: list[Theme] | None,
) -> tuple[Summary | None, str | None, bool | None]:
    """A group's summary or why it has none, and whether it answers, if that is decided here."""
    theme = division.theme
    answered = None
    if division.kind == "non-answers" and not request.keep:
        return None, SAY_NOTHING, False if cluster.query else None
    if answering is not None and find_themes(cluster).themed.all():
        answered = theme in answering  # as a whole, so any typical sentence stands for it
        if not (answered or request.keep):
            return None, None, False
        cluster = cluster.asked(known=cluster.known)
        request = request.but(query=None)
    if theme and request.readable and not cluster.query:
        request = _keeping_to(theme, cluster, request)
    return *_summarize_part(division, cluster, request, options), answered


def _request_for(part: Part, request: Request) -> Request:
    return request.but(keep=part.own_indices(request.keep), drop=part.own_indices(request.drop))


def _keeping_to(theme: Theme, rows: Cluster, request: Request) -> Request:
    """Drop what a theme's rows say of other things, and its title, unless nothing would be left."""
    themes = {own.number: own.sentences for own in find_themes(rows).themes}
    sentences = themes.pop(theme.number)
    # To drop a sentence is to drop its copies.
    sentences = sentences[~rows.copies_of(request.drop)[sentences]]
    shared = np.isin(sentences, np.concatenate([sentences[:0], *themes.values()]))
    is_title = [theme.point.is_title(rows.sentences[index].text) for index in sentences]
    others = sentences[~shared & ~np.array(is_title, bool)]
    offered = others if len(others) else sentences[:1]
    drop = np.flatnonzero(~rows.copies_of([*offered, *request.keep]))
    narrowed = request.but(drop=drop.tolist())
    return request if _why_empty(rows, narrowed) else narrowed


def _summarize_part(
    division: Division, cluster: Cluster, request: Request, options: dict[str, Any]
) -> tuple[Summary | None, str | None]:
    """The summary, or else why there is none."""
    if cause := _why_empty(cluster, request):
        return None, f"{cause[0].upper()}{cause[1:]}."
    if not request.keep and nothing_is_new(cluster):
        return None, NOTHING_NEW
    options = options | {"agent": copy(options["agent"])}  # each summary keeps its own
    try:
        summary = summarize(cluster, request=request, **options)
    except RelisError as error:
        if not request.keep:
            raise
        raise RelisError(f"in the group {division.title!r}, {error}") from error
    if summary.answered is None and not request.keep and matches_nothing(cluster):
        summary = replace(summary, indices=(), answered=False)  # this reward cannot refuse
    return summary, None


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
    said = {task.MATCHES_NOTHING}  # each group says so itself

    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        repeated = message in said
        said.add(message)
        return not repeated

    task.logger.addFilter(is_new)
    try:
        yield
    finally:
        task.logger.removeFilter(is_new)
