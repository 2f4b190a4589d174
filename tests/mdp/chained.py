"""Small tasks with chains, clashes, kept and dropped sentences, and legality by definition."""

from itertools import combinations

import numpy as np

from relis_gym import Cluster, synthetic_cluster
from relis_gym.data.analyses import analyses_of
from relis_gym.envs import Task
from relis_gym.mdp.eligibility import Mask, eligibility
from relis_gym.meaning.repeats import content_stems


def with_context(cluster, dependent, ineligible=()):
    """`cluster`, as if the rules of eligibility had found these sentences to depend."""
    every = np.arange(len(cluster.sentences))
    found = Mask(~np.isin(every, ineligible), np.isin(every, dependent))
    analyses_of(cluster)[eligibility,] = found
    return cluster


def chained_task(seed, reward="icsi", words=90):
    rng = np.random.default_rng(seed)
    lines = [sentence.text for sentence in synthetic_cluster(9, seed=seed).sentences]
    for place in rng.integers(9, size=2):
        lines.insert(rng.integers(len(lines)), lines[place].replace(".", f" again {len(lines)}."))
    cluster = Cluster.from_texts(["\n\n".join(lines[:6]), "\n\n".join(lines[6:])], language="en")
    dependent = np.flatnonzero((rng.random(11) < 0.45) & (cluster.positions > 1))
    barred, drop, *keep = rng.permutation(11)[: 2 + seed % 3].tolist()
    with_context(cluster, dependent, [barred])
    return Task.create(cluster, reward, words=words, readable=True, keep=keep, drop=[drop])


def legal_sets(task):
    """By brute force, from the request and the eligibility. Only `kept` is taken from the rules."""
    cluster, kept = task.cluster, set(task.rules.kept.tolist())
    eligible, needs_context = eligibility(cluster)
    needs_context = [
        bool(depend) and (s not in kept or s - 1 in kept) for s, depend in enumerate(needs_context)
    ]
    bags = content_stems(cluster.ngrams)
    stems = [set(bags.item[bags.start[s] : bags.start[s + 1]]) for s in range(len(needs_context))]

    def clash(a, b):
        shared = len(stems[a] & stems[b])
        retold = shared >= 4 and 2 * shared > min(len(stems[a]), len(stems[b]))
        return retold and not all(needs_context[a + 1 : b + 1]) and not {a, b} <= kept

    def legal(y):
        return (
            kept <= set(y)
            and cluster.lengths[list(y)].sum() <= task.rules.budget
            and all(eligible[s] and s not in task.request.drop for s in set(y) - kept)
            and all(s - 1 in y for s in y if needs_context[s])
            and not any(clash(a, b) for a, b in combinations(y, 2))
        )

    every = (
        y
        for size in range(len(needs_context))
        for y in combinations(range(len(needs_context)), size)
    )
    return set(filter(legal, every))
