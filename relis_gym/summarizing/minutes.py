"""The minutes of a meeting, a thread or a chat: decisions, actions and open questions."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.data.request import Request
from relis_gym.grouping.columns import column_names
from relis_gym.grouping.parts import Part
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import make_rules
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.pairs.comparison import corrections
from relis_gym.reward_models.pairs.news import news
from relis_gym.reward_models.sentence_scorer.model import LANGUAGE, shipped_model
from relis_gym.summarizing.context import item_scope
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import Summary
from relis_gym.support.arrays import Bags, Floats, Ints
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

NONE_FOUND = "None found."
_HEADINGS = ("Decisions", "Actions", "Open questions")
_GOALS = (  # for an agent that reads the text
    "record a decision that was taken and still stands",
    "say what somebody is to do",
    "raise a question that is left open",
)


@runtime_checkable
class FindsItems(Protocol):
    """A reward that can make minutes, as a model from a team's labels can."""

    @property
    def item_cuts(self) -> tuple[float, ...]:
        """For each heading, the chance from which a sentence is listed."""

    def item_chances(self, cluster: Cluster) -> Floats:
        """(sentences, headings)"""


class Section(Group):
    """A part of the minutes. Each item is shown with its subject, speaker and time."""

    def _scope(self, index: int) -> str | None:
        return item_scope(self.cluster, index)


def asks_for_minutes(cluster: Cluster, by: str) -> bool:
    """A table's own column of that name wins."""
    return by == "minutes" and by not in map(str.lower, column_names(cluster))


def minutes(
    whole: Cluster, part: Part, request: Request, reward: RewardSpec, agent: Any
) -> list[Group]:
    """Of `part`, in whose numbers `request` is. Only an agent that reads the text has a say."""
    return [
        Section.made(title, size, None, summary, whole, part, part, "minutes")
        for title, size, summary in _sections(part.cluster, request, reward, agent)
    ]


def _sections(
    cluster: Cluster, request: Request, reward: RewardSpec, agent: Any
) -> Iterator[tuple[str, str, Summary]]:
    """Each one's title, size and items. If a length is asked for, the likeliest fill it."""
    if cluster.language != LANGUAGE:
        raise RelisError(f"minutes can be made of English only, and this is {cluster.language}")
    if cluster.query:
        raise RelisError("minutes take no query: ask it without by=minutes")
    given = make_reward(reward)
    model = given if isinstance(given, FindsItems) else shipped_model()
    chances = model.item_chances(cluster)
    leads = chances / model.item_cuts
    if getattr(agent, "reads_text", False):
        leads = _named_by(agent, cluster, chances) + leads / (1 + leads)
    heading = leads.argmax(axis=1)
    items = _current(cluster, np.flatnonzero(leads.max(axis=1) >= 1), request)
    is_limited = request.words or request.sentences or cluster.budget
    words = request.words_for(cluster) if is_limited else int(cluster.lengths.sum())
    moment = np.nan_to_num(timeline(cluster).moment)[cluster.document_of]

    for number, title in enumerate(_HEADINGS):
        kept = [index for index in request.keep if heading[index] == number]
        asked = request.but(readable=False, keep=kept)
        rules = make_rules(cluster, words, asked)
        own = items[heading[items] == number]
        found = np.union1d(own[~news(cluster).is_retold[own]], rules.kept)
        likeliest = found[np.argsort(-chances[found, number], kind="stable")]
        chosen = rules.in_order(likeliest) if is_limited else found.tolist()
        chosen.sort(key=lambda index: (moment[index], index))
        task = Task(cluster, _sum_of(chances[:, number]), rules, request=asked)
        shown = "" if len(chosen) == len(found) else f"{len(chosen)} of "
        why_empty = None if chosen else _why_empty(len(found), len(own))
        yield title, f"{shown}{len(found)} found", Summary(tuple(chosen), task, why_empty=why_empty)


def _named_by(agent: Any, cluster: Cluster, chances: Floats) -> Floats:
    """1 for each sentence and heading that the agent names, among the likeliest, and else 0."""
    named = np.zeros_like(chances)
    # Sentences are listed without a limit, while the request's words set the size of a shortlist.
    rules = make_rules(cluster, int(cluster.lengths.sum()))
    for number, goal in enumerate(_GOALS):
        task = Task(cluster, _sum_of(chances[:, number]), rules)
        named[agent.choose(task, goal), number] = 1
    return named


def _current(cluster: Cluster, items: Ints, request: Request) -> Ints:
    """Less those that are dropped or corrected later, and copies under one heading and speaker."""
    places = layout(cluster)
    keys = np.column_stack([cluster.first_copy, places.section, places.speaker])
    _, firsts, same = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    gone = [*firsts[same[list(request.drop)]], *corrections(cluster, items)[:, 0]]
    return np.setdiff1d(np.intersect1d(items, firsts), gone)


def _sum_of(chances: Floats) -> Coverage:
    """The reward under which an item's score is its chance."""
    everyone = np.arange(len(chances))
    return Coverage(Bags.of(everyone, everyone, len(chances)), np.ones_like(everyone), chances)


def _why_empty(n_new: int, n_items: int) -> str:
    if n_new:
        return f"{n_new} found, but none fits: raise the budget."
    return "None but those that are known." if n_items else NONE_FOUND
