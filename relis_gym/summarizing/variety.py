"""In a summary of many short rows, the largest themes get one sentence each.

A reward that counts shared words would spend the whole budget on the commonest remark, and pass
over a complaint that an eighth of the rows make.
"""

from dataclasses import replace

import numpy as np

from relis_gym.grouping.representatives import representatives
from relis_gym.grouping.themes import find_themes
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import Ints
from relis_gym.task import Task


def one_per_theme(task: Task) -> Task:
    """The task with only those sentences eligible, or as it was without several themes."""
    cluster, rules, request = task.cluster, task.rules, task.request
    themes = find_themes(cluster) if request.readable and not cluster.query else None
    if themes is None or len(themes.keys) < 2:
        return task
    first_copy = cluster.first_copy
    allowed = first_copy == np.arange(task.n_sentences)
    allowed[first_copy[list(request.drop)]] = False
    allowed &= rules.cost <= rules.budget
    theme_of = themes.of_sentence
    allowed &= ~np.isin(theme_of, theme_of[rules.kept])  # a kept sentence speaks for its theme
    scores = task.reward.score(np.arange(task.n_sentences, dtype=np.int32)[:, None])
    readable = rules.eligible & (rules.needs == 0)
    chosen = representatives(cluster, themes, allowed, readable, scores)
    chosen = chosen[~rules.clash_table(chosen, rules.kept).any(axis=1)]
    if not cluster.known:  # what is new to the reader is for the reward to say
        chosen = _first_that_fit(chosen, rules)
    if not len(chosen) and not len(rules.kept):
        return task
    eligible, needs = np.zeros_like(rules.eligible), np.zeros_like(rules.needs)
    eligible[chosen] = eligible[rules.kept] = True
    needs[rules.kept] = rules.needs[rules.kept]
    return replace(task, rules=rules._replace(eligible=eligible, needs=needs))


def _first_that_fit(sentences: Ints, rules: Rules) -> Ints:
    """Larger themes come first, and a smaller one may use what they leave."""
    room, fitting = rules.budget - rules.cost[rules.kept].sum(), []
    for sentence in sentences.tolist():
        if rules.cost[sentence] <= room:
            fitting.append(sentence)
            room -= rules.cost[sentence]
    return np.array(fitting, np.int64)
