"""`Candidates.observe` and the rules for episodes on many clusters at once.

A sentence's gain is kept up to date as sentences are added, not computed afresh at every step.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from relis_gym.mdp.coverage import Totals, add_scores
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import ADDED, INVALID, TERMINATE, TERMINATED, Rules, fill_mask, judge
from relis_gym.meaning.repeats import Conflicts
from relis_gym.reward_models.heuristics import document_coverage
from relis_gym.support.arrays import PADDING, Bags, Bools, Floats, Ints
from relis_gym.support.jit import lean_kernel, unsigned
from relis_gym.task import Task

# What a cross-input policy sees of each sentence. No column depends on a reference.

COLUMNS = (
    "legal",
    "taken",
    "gain",
    "gain per word",
    "length",
    "position",
    "overlap",
    "budget left",
)
LEGAL, TAKEN, GAIN, DENSITY, LENGTH, POSITION, OVERLAP, LEFT = range(len(COLUMNS))


class Candidates:
    """Describes a task's sentences, with every column between 0 and 1.

    The gain is in the document frequency of the content words and bigrams that a sentence adds,
    never in the task's reward, which may read references. The overlap is the share of a
    sentence's gain that the draft has taken already.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.salience: Coverage = document_coverage(task.cluster, bigrams_only=False, fewest=2)
        self.solo_gains = solo = self.salience.gains_after([])
        self.best_gain = solo.max() or 1.0
        self.best_density = (solo / task.cluster.lengths).max() or 1.0

    def observe(self, draft: tuple[int, ...]) -> Floats:
        task = self.task
        rules = self.task.rules
        chosen = np.array(draft, np.int32)
        columns = np.zeros((task.n_sentences, len(COLUMNS)))
        columns[:, GAIN] = gains = self.salience.gains_after(draft)
        columns[:, OVERLAP] = (self.solo_gains - gains) / np.maximum(self.solo_gains, 1)
        columns[task.legal(draft), LEGAL] = 1
        columns[chosen, TAKEN] = 1
        columns[:, DENSITY] = columns[:, GAIN] / task.cluster.lengths / self.best_density
        columns[:, GAIN] /= self.best_gain
        columns[:, LENGTH] = rules.cost / rules.budget
        columns[:, POSITION] = 1 / task.cluster.positions
        columns[:, LEFT] = 1 - rules.cost[chosen].sum() / rules.budget
        return columns.clip(0, 1)


# The same for many episodes at once.

_WIDTH = len(COLUMNS)


class Clusters(NamedTuple):
    """Every array, in `rules` and the bags too, has a first axis of clusters and zeros after."""

    n_sentences: Ints
    n_kept: Ints
    rules: Rules
    bags: Bags  # the salient grams of each sentence
    postings: Bags  # the sentences that hold each
    weight: Floats  # of each, which a draft earns once
    solo_gains: Floats
    best_gain: Floats
    best_density: Floats
    words: Floats
    length: Floats
    earliness: Floats


class Episodes(NamedTuple):
    cluster: Ints  # (copies,)
    size: Ints  # (copies,)
    chosen: Ints  # (copies, most sentences) padded
    held: Bools  # (copies, most grams)
    gains: Floats  # (copies, max_sentences)
    masks: Bools  # (copies, max_sentences + 1)


def stack(clusters: Sequence[Candidates]) -> Clusters:
    """The arrays of all clusters, padded to one size."""
    return _stacked(list(map(_one_cluster, clusters)))


def stack_rewards(clusters: Sequence[Candidates]) -> tuple[Bags, Totals, Floats] | None:
    """What `score_all` needs, if no reward scores in a way of its own."""
    rewards: list[Any] = [candidates.task.reward for candidates in clusters]
    if any(type(reward).score is not Coverage.score for reward in rewards):
        return None
    bags, tables, costs = zip(*((r.bags, r.table, r.costs) for r in rewards), strict=True)
    return _stacked(bags), _stacked(tables), _stacked(costs)


def _one_cluster(candidates: Candidates) -> Any:
    task = candidates.task
    rules = candidates.task.rules
    salience = candidates.salience.restricted(np.arange(task.n_sentences))
    values = (
        task.n_sentences,
        len(rules.kept),
        rules,
        salience.bags,
        salience.bags.transposed(len(salience.depth)),
        salience.gains,
        candidates.solo_gains,
        candidates.best_gain,
        candidates.best_density,
        task.cluster.lengths.astype(float),
        np.minimum(rules.cost / rules.budget, 1),
        1 / task.cluster.positions,
    )
    return Clusters._make(values)


def _stacked(values: Sequence[Any]) -> Any:
    first = values[0]
    if isinstance(first, tuple):
        return type(first)(*map(_stacked, zip(*values, strict=True)))
    if np.ndim(first) == 0:
        return np.array(values)
    dtype = np.result_type(*{value.dtype for value in values})
    rows = np.zeros((len(values), max(map(len, values))), dtype)
    for row, value in zip(rows, values, strict=True):
        row[: len(value)] = value
    return rows


@lean_kernel
def _rules_of(clusters: Clusters, c: int) -> Rules:
    rules: Any = clusters.rules
    n = clusters.n_sentences[c]
    graph = rules.conflicts
    return Rules(
        rules.budget[c],
        rules.cost[c][:n],
        rules.eligible[c][:n],
        Conflicts(graph.stem_start[c], graph.stems[c], graph.listed_start[c], graph.listed[c]),
        rules.needs[c][:n],
        rules.kept[c][: clusters.n_kept[c]],
        rules.ordered[c],
    )


@lean_kernel
def _add(clusters: Clusters, episodes: Episodes, i: int, sentence: int) -> None:
    c = episodes.cluster[i]
    held = episodes.held[i]
    gains = episodes.gains[i]
    bags = clusters.bags
    postings = clusters.postings
    episodes.chosen[i, episodes.size[i]] = sentence
    episodes.size[i] += 1
    holders = postings.item[c]
    for gram in bags.item[c][bags.start[c, sentence] : bags.start[c, sentence + 1]]:
        if not held[gram]:
            held[gram] = True
            weight = clusters.weight[c, gram]
            for j in range(postings.start[c, gram], postings.start[c, gram + 1]):
                gains[unsigned(holders[unsigned(j)])] -= weight


@lean_kernel
def restart_all(clusters: Clusters, episodes: Episodes, wanted: Bools) -> None:
    """Begin an episode in each wanted copy, on the cluster that `episodes` names for it."""
    for i in range(len(wanted)):
        if wanted[i]:
            c = episodes.cluster[i]
            rules = _rules_of(clusters, c)
            episodes.size[i] = 0
            episodes.chosen[i].fill(PADDING)
            episodes.held[i].fill(False)
            episodes.masks[i].fill(False)
            for sentence in range(len(rules.cost)):
                episodes.gains[i, sentence] = clusters.solo_gains[c, sentence]
            for kept in rules.kept:
                _add(clusters, episodes, i, kept)
            episodes.masks[i, TERMINATE] = True
            fill_mask(rules, episodes.chosen[i], episodes.masks[i][1:])


@lean_kernel
def advance_all(
    clusters: Clusters, episodes: Episodes, actions: Ints, skipped: Bools, outcomes: Ints
) -> None:
    """Apply each copy's action unless it is skipped, and write what that led to."""
    for i in range(len(actions)):
        if skipped[i]:
            continue
        rules = _rules_of(clusters, episodes.cluster[i])
        sentence = actions[i] - 1
        if actions[i] == TERMINATE:
            outcomes[i] = TERMINATED
        elif sentence >= len(rules.cost):
            outcomes[i] = INVALID
        else:
            outcomes[i] = judge(rules, episodes.chosen[i], sentence)
        if outcomes[i] == ADDED:
            _add(clusters, episodes, i, sentence)
            fill_mask(rules, episodes.chosen[i], episodes.masks[i][1:])


@lean_kernel
def observe_all(clusters: Clusters, episodes: Episodes, copies: Ints, observed: Floats) -> None:
    """Write the flattened rows of these copies."""
    for k in range(len(copies)):
        i = copies[k]
        c = episodes.cluster[i]
        cells = observed[k]
        rules = _rules_of(clusters, c)
        draft = episodes.chosen[i][: episodes.size[i]]
        spent = 0
        for taken in draft:
            spent += rules.cost[taken]
        left = 1 - spent / rules.budget
        best_gain = clusters.best_gain[c]
        best_density = clusters.best_density[c]
        legal = episodes.masks[i][1:]
        gains = episodes.gains[i]
        solo_gains = clusters.solo_gains[c]
        words = clusters.words[c]
        length = clusters.length[c]
        earliness = clusters.earliness[c]
        for s in range(len(rules.cost)):
            row = _WIDTH * s
            cells[row + LEGAL] = legal[s]
            cells[row + TAKEN] = 0
            cells[row + GAIN] = gains[s] / best_gain
            cells[row + DENSITY] = gains[s] / words[s] / best_density
            cells[row + LENGTH] = length[s]
            cells[row + POSITION] = earliness[s]
            cells[row + OVERLAP] = (solo_gains[s] - gains[s]) / max(solo_gains[s], 1.0)
            cells[row + LEFT] = left
        for taken in draft:
            cells[_WIDTH * taken + TAKEN] = 1
        padding = cells[_WIDTH * len(rules.cost) :]
        for cell in range(len(padding)):
            padding[cell] = 0


@lean_kernel
def score_all(
    bags: Bags,
    table: Totals,
    costs: Floats,
    clusters: Ints,
    drafts: Ints,
    held: Ints,
    utilities: Floats,
) -> None:
    """Add each draft's utility under the table of its own cluster."""
    for k in range(len(drafts)):
        c = clusters[k]
        own_bags = Bags(bags.start[c], bags.item[c], bags.uses[c])
        own_table = Totals(table.start[c], table.depth[c], table.total[c])
        add_scores(own_bags, own_table, costs[c], drafts[k : k + 1], held, utilities[k : k + 1])
