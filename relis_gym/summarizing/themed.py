"""In a summary of many short rows, the largest themes get one typical sentence each.

A reward that counts shared words would spend the whole budget on the commonest remark, and pass
over a complaint that an eighth of the rows make. So the quotations have a reward of their own, in
coverage form. They are then kept, and any prose beside the rows fills what is left.

    U(y) = sum over the themes that y quotes, of their rows² × how typical the quotation is
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from relis_gym.agents import make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.themes import Theme, Themes, answering_points, find_themes
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import Rules
from relis_gym.meaning.repeats import Conflicts
from relis_gym.summarizing.summary import Summary
from relis_gym.support.arrays import Bags, Bools, Ints, first_places
from relis_gym.task import Task

SAY_NOTHING = 'These say nothing, as "n/a" or "no comment" does.'

_QUOTED_SHARE = 0.6  # of the budget, at most, when other text needs room too
_OFFERED = 6  # sentences of a theme, the most typical first
_NEXT_BEST = 0.2  # what each of them is worth, beside the one before
_BEST = 0.99  # under 1, so that a second quotation of a theme is a loss
_FOR_THE_COUNT = 4  # words, such as "18 of 45 rows"
_EPISODES = 100
_SAY = 5  # of a reader's answers, in a theme's worth and in the choice of its quotation


def themed_summary(task: Task, solve: Callable[[Task], Summary]) -> Summary:
    """`solve(task)` for prose, and for a question that asks for one fact."""
    cluster = task.cluster
    found = find_themes(cluster)
    if not found.themed.any() and not len(found.non_answers):
        return solve(task)
    if len(found.non_answers) == len(cluster.documents) and not task.request.keep:
        return Summary((), task, answered=False if cluster.query else None, why_empty=SAY_NOTHING)
    if cluster.query:
        answering = answering_themes(cluster)
        return solve(task) if answering is None else _answer(task, answering)

    rules = task.rules
    others = _other_text(task, found)
    room = rules.budget * (_QUOTED_SHARE if others.any() else 1)
    # What is new to the reader is for the reward to say, so then every theme is only offered.
    quotes = _quotations(task, found.themes, np.inf if cluster.known else room)
    eligible = others
    needs = rules.needs.copy()
    eligible[quotes] = eligible[rules.kept] = True
    needs[np.setdiff1d(quotes, rules.kept).astype(int)] = 0
    if not np.any(eligible & (rules.cost <= rules.budget)):
        return solve(task)
    kept = rules.kept if cluster.known else np.union1d(rules.kept, quotes).astype(rules.kept.dtype)
    summary = solve(replace(task, rules=rules._replace(eligible=eligible, needs=needs, kept=kept)))
    first = [quote for quote in quotes if quote in summary.indices and not needs[quote]]
    return replace(summary, indices=(*first, *(i for i in summary.indices if i not in first)))


def answering_themes(cluster: Cluster) -> list[Theme] | None:
    """None if the query is to be answered by a sentence, as in prose."""
    found = find_themes(cluster)
    if not (cluster.query and found.points and found.themed.any()):
        return None
    numbers = answering_points(found.points, cluster.query, cluster.language)
    return None if numbers is None else [t for t in found.themes if t.number in numbers]


def _answer(task: Task, themes: Sequence[Theme]) -> Summary:
    quotes = _quotations(task, themes, task.rules.budget)
    indices = tuple(dict.fromkeys([*quotes, *task.rules.kept.tolist()]))
    why_empty = "No sentence of the themes that answer fits." if themes and not indices else None
    return Summary(indices, task, answered=bool(themes), why_empty=why_empty)


def _other_text(task: Task, found: Themes) -> Bools:
    """Prose may join the quotations, and so may rows without a theme if they are the most."""
    is_open = ~found.themed
    other_rows = found.other_rows()
    is_open[other_rows] = 2 * len(other_rows) > found.themed.sum() - len(found.non_answers)
    is_open[found.non_answers] = False
    return task.rules.eligible & is_open[task.cluster.document_of]


def _quotations(task: Task, themes: Sequence[Theme], room: float) -> list[int]:
    """A sentence for each theme that is worth its room, in the themes' order.

    A kept sentence stands for its theme. Whatever the room, one quotation may take all the budget.
    """
    rules = task.rules
    is_dropped = task.cluster.copies_of(task.request.drop)
    kept_of_theme = [theme.sentences[np.isin(theme.sentences, rules.kept)] for theme in themes]
    offers = [_preferred_first(task, theme.sentences) for theme in themes]
    offers = [own[~is_dropped[own]] for own in offers]
    left = rules.budget - rules.cost[rules.kept].sum()
    offers = [
        _distinct(task, own[rules.cost[own] <= left])[: _OFFERED * (not len(kept))]
        for own, kept in zip(offers, kept_of_theme, strict=True)
    ]
    chosen = np.concatenate([rules.kept, _best_of(task, themes, offers, room)])
    quotes = (own[np.isin(own, chosen)][:1] for own in map(np.append, kept_of_theme, offers))
    return list(dict.fromkeys(index for own in quotes for index in own.tolist()))


def _preferred_first(task: Task, sentences: Ints) -> Ints:
    """A reader's answers may choose among the most typical."""
    if task.reward.preferred is None:
        return sentences
    typical = _distinct(task, sentences)[:_OFFERED]
    merit = _SAY * task.reward.preferred[typical] - np.arange(len(typical)) / _OFFERED
    return np.append(typical[np.argsort(-merit, kind="stable")], sentences)


def one_of_each_theme(task: Task) -> Task:
    """The task whose summaries a reader compares: of a table, they quote no theme twice."""
    if task.cluster.query or not (task.reward.for_readers and task.request.readable):
        return task
    found = find_themes(task.cluster)
    if not (found.themes and found.themed.all()):
        return task
    rules = task.rules
    is_dropped = task.cluster.copies_of(task.request.drop)
    offers = [
        _distinct(task, t.sentences[~is_dropped[t.sentences]])[:_OFFERED] for t in found.themes
    ]
    eligible = np.isin(np.arange(task.n_sentences), np.concatenate([rules.kept, *offers]))
    pairs = np.array([pair for own in offers for pair in combinations(own, 2)]).reshape(-1, 2)
    conflicts = Conflicts.of(Bags.empty(task.n_sentences), pairs.astype(np.int64))
    narrowed = rules._replace(eligible=eligible, conflicts=conflicts, needs=0 * rules.needs)
    return replace(task, rules=narrowed)


def _distinct(task: Task, sentences: Ints) -> Ints:
    return sentences[first_places(task.cluster.first_copy[sentences])]


def _best_of(task: Task, themes: Sequence[Theme], offers: list[Ints], room: float) -> Ints:
    """What `td` finds under the reward for points."""
    sentences = np.concatenate([task.rules.kept[:0], *offers])
    if not len(sentences):
        return sentences
    theme = np.repeat(np.arange(len(themes)), list(map(len, offers)))
    rank = np.concatenate([np.arange(len(own)) for own in offers])
    rows = np.array([len(each.rows) for each in themes]) / len(themes[0].rows)
    rows **= 2  # so that no two small themes take the place of a large one
    if (preferred := task.reward.preferred) is not None:
        rows *= np.exp([_SAY * preferred[each.sentences].mean() for each in themes])
    bags = Bags.of(np.arange(len(theme)), theme, len(theme))
    typical = _BEST * _NEXT_BEST**rank
    reward = Coverage(bags, np.ones(len(themes), int), rows, rows[theme] * (1 - typical))

    cost = task.rules.cost[sentences] + _FOR_THE_COUNT * (not task.request.sentences)
    budget = int(min(room - task.rules.cost[task.rules.kept].sum(), cost.sum()))
    if cost.min() > budget:
        return sentences[:1]
    n = len(sentences)
    none = np.zeros(n, np.int32)
    rules = Rules(budget, cost, none == 0, Conflicts.none(n), none, none[:0])
    agent = make_agent("td", episodes=_EPISODES).fit(Task(task.cluster, reward, rules))
    return sentences[agent.best_episode or []]
