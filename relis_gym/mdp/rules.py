"""Which sentence may join a draft. Every environment and agent asks these kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.eligibility import eligibility
from relis_gym.support.arrays import PADDING, Bags, Bools, Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.jit import lean_kernel
from relis_gym.text.repeats import content_stems, first_copies, retells

TERMINATE = 0  # action i + 1 adds sentence i

# What an action leads to. `ENDINGS` names each in the last `info`.
ADDED, TERMINATED, OVER_LENGTH, INVALID = range(4)
ENDINGS = (None, "terminated", "over_length", "invalid")

_LONGEST_UNCOUNTED = 50  # words; under a budget of sentences the longest would always win


class Rules(NamedTuple):
    budget: int
    cost: Ints  # (sentences,) words, or 1 each under a budget of sentences
    eligible: Bools  # (sentences,)
    # Content stems as sparse rows; empty unless sentences that retell each other are barred.
    stem_start: Ints
    stems: Ints

    @property
    def usable(self) -> Ints:
        """The sentences that some legal summary holds."""
        return np.flatnonzero(self.eligible & (self.cost <= self.budget))

    @property
    def most_sentences(self) -> int:
        """No legal summary has more sentences than this."""
        cheapest_first = np.cumsum(np.sort(self.cost[self.usable]))
        return int(np.searchsorted(cheapest_first, self.budget, side="right"))

    def empty_drafts(self, n: int) -> Ints:
        return np.full((n, self.most_sentences), PADDING, np.int32)

    def legal(self, draft: Sequence[int]) -> Ints:
        mask = np.empty(len(self.cost), bool)
        fill_mask(self, np.array(draft, np.int32), mask)
        return np.flatnonzero(mask)

    def in_order(self, order: Ints, draft: Sequence[int] = (), spend: float = np.inf) -> list[int]:
        """Extend `draft` by each sentence of `order` that is legal, until `spend` is reached."""
        summary, spent = list(draft), int(self.cost[list(draft)].sum())
        for sentence, cost in zip(order.tolist(), self.cost[order].tolist(), strict=True):
            if spent >= spend:
                break
            fits = spent + cost <= self.budget
            if fits and judge(self, np.array(summary, np.int32), sentence) == ADDED:
                summary.append(sentence)
                spent += cost
        return summary

    def restricted(self, sentences: Ints) -> "Rules":
        """The same rules over some sentences, numbered afresh."""
        kept = Bags(self.stem_start, self.stems, self.stems).take(sentences)
        cost, eligible = self.cost[sentences], self.eligible[sentences]
        return Rules(self.budget, cost, eligible, kept.start, kept.item)


def make_rules(
    cluster: Cluster, words: int, *, sentences: int | None = None, readable: bool = False
) -> Rules:
    lengths = cluster.lengths
    cost = np.ones_like(lengths) if sentences else lengths.copy()
    budget = int(sentences or words)
    if cost.min() > budget:
        raise RelisError(
            f"nothing fits in {budget} words: the shortest sentence has {cost.min()} words"
        )
    if not readable:
        no_stems = np.zeros(len(cost) + 1, np.int64), np.zeros(0, np.int32)
        return Rules(budget, cost, np.ones(len(cost), bool), *no_stems)
    original = first_copies(cluster.sentences) == np.arange(len(cost))
    eligible = original & cluster.derived(eligibility).eligible
    if sentences:
        eligible &= lengths <= _LONGEST_UNCOUNTED
    if not (eligible & (cost <= budget)).any():
        eligible = original
    stems = content_stems(cluster.ngrams)
    return Rules(budget, cost, eligible, stems.start, stems.item)


@lean_kernel
def clashes(rules: Rules, a: int, b: int) -> bool:
    """Whether two sentences may not stand in one summary."""
    return a == b or retells(rules.stem_start, rules.stems, a, b)


@lean_kernel
def judge(rules: Rules, draft: Ints, sentence: int) -> int:
    """What adding `sentence` to `draft` leads to."""
    spent = rules.cost[sentence]
    for earlier in draft:
        if earlier == PADDING:
            break
        if clashes(rules, earlier, sentence):
            return INVALID
        spent += rules.cost[earlier]
    if not rules.eligible[sentence]:
        return INVALID
    return ADDED if spent <= rules.budget else OVER_LENGTH


@lean_kernel
def fill_mask(rules: Rules, draft: Ints, mask: Bools) -> None:
    """`judge(...) == ADDED` for all sentences at once."""
    cost, eligible = rules.cost, rules.eligible
    left = rules.budget
    for earlier in draft:
        if earlier != PADDING:
            left -= cost[earlier]
    for sentence in range(len(cost)):
        mask[sentence] = eligible[sentence] & (cost[sentence] <= left)
    for earlier in draft:
        if earlier == PADDING:
            break
        mask[earlier] = False
        if len(rules.stems):
            for sentence in range(len(cost)):
                mask[sentence] = mask[sentence] and not clashes(rules, earlier, sentence)


@lean_kernel
def fill_action_masks(rules: Rules, drafts: Ints, masks: Bools) -> None:
    for row in range(len(drafts)):
        masks[row, TERMINATE] = True
        fill_mask(rules, drafts[row], masks[row, 1:])
