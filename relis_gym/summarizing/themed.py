"""In a summary of many short rows, the largest themes get one typical sentence each.

A reward that counts shared words would spend the whole budget on the commonest remark, and pass
over a complaint that an eighth of the rows make. So the quotations are kept from the start, and the
agent chooses only what stands beside them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.themes import Theme, Themes, find_themes
from relis_gym.summarizing.summary import Summary
from relis_gym.support.arrays import Bools
from relis_gym.task import Task

SAY_NOTHING = 'These say nothing, as "n/a" or "no comment" does.'

_QUOTED_SHARE = 0.6  # of the budget, at most, when other text needs room too
_TRIED = 12  # sentences of a theme, for one that fits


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

    rules, others = task.rules, _other_text(task, found)
    room = rules.budget * (_QUOTED_SHARE if others.any() else 1)
    # What is new to the reader is for the reward to say, so then every theme is only offered.
    quotes = _quotations(task, found.themes, np.inf if cluster.known else room)
    eligible, needs = others, rules.needs.copy()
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
    from relis_gym.grouping.questions import answering_points

    numbers = answering_points(found.points, cluster.query)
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
    """Larger themes come first, and a smaller one may use what they leave."""
    rules = task.rules
    is_dropped = task.cluster.copies_of(task.request.drop)
    taken, quotes = rules.kept.tolist(), []
    for theme in themes:
        if standing := [sentence for sentence in taken if sentence in theme.sentences]:
            quotes += standing[:1]
            continue
        usable = theme.sentences[~is_dropped[theme.sentences]]
        if quotes:  # no later theme is worth an untypical sentence
            usable = usable[:_TRIED]
        left = room - rules.cost[taken].sum() if taken else rules.budget
        usable = usable[rules.cost[usable] <= min(left, rules.budget)][:_TRIED]
        usable = usable[~rules.clash_table(usable, np.array(taken, int)).any(axis=1)]
        quotes += usable[:1].tolist()
        taken += usable[:1].tolist()
    return list(dict.fromkeys(quotes))
