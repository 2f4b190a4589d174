"""Which sentence may join a draft. Every environment and agent asks these kernels.

A summary is legal if it holds the kept sentences, fits the budget, holds only eligible sentences
with all that they depend on, and holds no two that clash. Episodes start from the kept sentences.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.eligibility import (
    Mask,
    bring_needed,
    count_needs,
    eligibility,
    unbroken,
    with_needed,
)
from relis_gym.mdp.reward import BoundReward
from relis_gym.meaning.repeats import Conflicts, find_conflicts, has_edges, in_conflict
from relis_gym.support.arrays import (
    PADDING,
    Bags,
    Bools,
    Ints,
    checked_index_array,
    checked_indices,
)
from relis_gym.support.errors import RelisError
from relis_gym.support.jit import lean_kernel

TERMINATE = 0  # action i + 1 adds sentence i

# What an action leads to. `ENDINGS` names each in the last `info`.
ADDED, TERMINATED, OVER_LENGTH, INVALID = range(4)
ENDINGS = (None, "terminated", "over_length", "invalid")

_LONGEST_UNCOUNTED = 50  # words; under a budget of sentences the longest would always win


class Rules(NamedTuple):
    """The budget, and which sentences may stand in a summary and with which others."""

    budget: int
    cost: Ints  # (sentences,) words, or 1 each under a budget of sentences
    eligible: Bools  # (sentences,)
    conflicts: Conflicts
    needs: Ints  # (sentences,) how many of the sentences directly before it must be in the draft
    kept: Ints  # in rising order
    ordered: bool = False  # a sentence must directly follow the one that it depends on

    @property
    def usable(self) -> Ints:
        """The sentences that some legal summary holds."""
        extra = self.cost.copy()
        extra[self.kept] = 0
        room = self.budget - self.cost[self.kept].sum()
        return np.flatnonzero(self.eligible & (with_needed(extra, self.needs) <= room))

    @property
    def most_sentences(self) -> int:
        """No legal summary has more sentences than this."""
        cheapest_first = np.cumsum(np.sort(self.cost[self.usable]))
        return int(np.searchsorted(cheapest_first, self.budget, side="right"))

    def empty_drafts(self, n: int) -> Ints:
        """Padded rows to which nothing has been added: they hold the kept sentences alone."""
        drafts = np.full((n, self.most_sentences), PADDING, np.int32)
        drafts[:, : len(self.kept)] = self.kept
        return drafts

    def completed(self, draft: Iterable[int]) -> list[int]:
        """`draft`, after those kept sentences that it lacks."""
        listed = checked_indices(draft, len(self.cost))
        return [sentence for sentence in self.kept.tolist() if sentence not in listed] + listed

    def legal(self, draft: Iterable[int]) -> Ints:
        """The sentences that may be added to `draft` and the kept ones."""
        mask = np.empty(len(self.cost), bool)
        fill_mask(self, np.array(self.completed(draft), np.int32), mask)
        return np.flatnonzero(mask)

    def in_order(self, order: Ints, draft: Iterable[int] = (), spend: float = np.inf) -> list[int]:
        """Extend `draft` by each sentence of `order` that is legal, until `spend` is reached.

        A sentence comes together with those that it needs, or not at all.
        """
        summary = self.completed(draft)
        spent = int(self.cost[summary].sum())
        waiting = checked_index_array(order, len(self.cost))
        waiting = waiting[self.eligible[waiting]]
        while spent < spend and len(waiting := waiting[self.cost[waiting] <= self.budget - spent]):
            sentence = int(waiting[0])
            waiting = waiting[1:]
            needed = range(sentence - self.needs[sentence], sentence + 1)
            block = np.array([other for other in needed if other not in summary])
            if len(block) and self._admits(summary, block, self.budget - spent):
                summary += block.tolist()
                spent += int(self.cost[block].sum())
        return summary

    def _admits(self, draft: list[int], block: Ints, left: int) -> bool:
        """Whether `judge` would add each of an eligible sentence's missing chain in turn."""
        parted = self.ordered and self.needs[block[0]] and draft[-1] != block[0] - 1
        if parted or self.cost[block].sum() > left:
            return False
        return not (draft and self.clash_table(block, np.array(draft)).any())

    def runs(self, summary: Iterable[int]) -> list[list[int]]:
        """`summary` in blocks that must stay together: a sentence, then those that depend on it."""
        listed = list(summary)
        held = set(listed)
        dependent = {s for s in listed if self.needs[s] and s - 1 in held}
        runs = [[sentence] for sentence in listed if sentence not in dependent]
        for run in runs:
            while run[-1] + 1 in dependent:
                run.append(run[-1] + 1)
        return runs

    def arranged(self, summary: Iterable[int]) -> list[int]:
        """`summary` with each dependent sentence directly after the one that it depends on."""
        return list(chain.from_iterable(self.runs(summary)))

    def clash_table(self, these: Ints, those: Ints) -> Bools:
        """Whether each of these sentences clashes with each of those."""
        table = np.empty((len(these), len(those)), bool)
        _fill_clash_table(self, these.astype(np.int32), those.astype(np.int32), table)
        return table

    def check_size(self, summary: Iterable[int], name: str = "the summary") -> list[int]:
        """`summary` as a list, if it is distinct sentences within the budget."""
        listed = checked_indices(summary, len(self.cost), name)
        if len(set(listed)) < len(listed):
            raise RelisError(f"{name} holds sentence {max(listed, key=listed.count)} twice")
        if (spent := self.cost[listed].sum()) > self.budget:
            raise RelisError(f"{name} has a length of {spent}, over the budget of {self.budget}")
        return listed

    def check(self, summary: Iterable[int], name: str = "the summary") -> list[int]:
        """`summary` as a list if it is legal, and else an error that names the broken rule."""
        listed = self.check_size(summary, name)
        if fault := self._fault(listed):
            raise RelisError(f"{name} {fault}")
        return listed

    def _fault(self, summary: Sequence[int]) -> str | None:
        held = set(summary)
        kept = set(self.kept.tolist())
        if kept - held:
            return f"lacks sentence {min(kept - held)}, which must be kept"
        for before, sentence in pairwise([PADDING, *summary]):
            if not self.eligible[sentence]:
                return f"holds sentence {sentence}, which is dropped or ineligible"
            if self.needs[sentence] and sentence - 1 not in held:
                return f"holds sentence {sentence} without sentence {sentence - 1}, which it needs"
            if self.needs[sentence] and self.ordered and before != sentence - 1:
                return f"must hold sentence {sentence} directly after sentence {sentence - 1}"
        added = np.array(sorted(held - kept))  # what clashes with a kept sentence is ineligible
        for a, b in zip(*self.clash_table(added, added).nonzero(), strict=True):
            if a < b:
                return f"holds sentences {added[a]} and {added[b]}, which retell each other"
        return None

    def after_kept(self) -> "Rules":
        """The rules for what is added to the kept sentences, as a summary of its own."""
        if not len(self.kept):
            return self
        free = np.ones(len(self.cost), bool)
        free[self.kept] = False
        return self._replace(
            budget=int(self.budget - self.cost[self.kept].sum()),
            eligible=self.eligible & free,
            needs=count_needs((self.needs > 0) & np.roll(free, 1)),
            kept=self.kept[:0],
        )

    def restricted(self, sentences: Ints) -> "Rules":
        """The same rules over some sentences, numbered afresh. They must include the kept ones.

        A dependent sentence stays eligible only if it is listed directly after its predecessor.
        """
        if not np.isin(self.kept, sentences).all():
            raise RelisError("rules cannot be restricted to sentences that lack a kept one")
        needs_context = self.needs[sentences] > 0
        linked = needs_context & (np.diff(sentences, prepend=sentences[:1]) == 1)
        needs = count_needs(linked)
        return self._replace(
            cost=self.cost[sentences],
            eligible=unbroken(self.eligible[sentences] & (linked == needs_context), needs),
            conflicts=self.conflicts.restricted(sentences),
            needs=needs,
            kept=np.flatnonzero(np.isin(sentences, self.kept)).astype(np.int32),
        )


def make_rules(
    cluster: Cluster,
    words: int,
    request: Request | None = None,
    *,
    reward: BoundReward | None = None,
    **asked: Any,
) -> Rules:
    """The rules of a request, whose budget is `words` unless it counts sentences.

    Those of a readable summary take up the mask and the conflicts of `reward`.
    """
    request = (request or Request()).but(**asked)
    n = len(cluster.sentences)
    cost = np.ones_like(cluster.lengths) if request.sentences else cluster.lengths.copy()
    budget = int(request.sentences or words)
    kept: Ints = np.array(sorted(checked_indices(request.keep, n, "keep")), np.int32)
    drop = checked_indices(request.drop, n, "drop")

    if request.readable:
        eligible, needs_context = _readable(cluster, request, cost, budget, reward)
        pairs = reward.conflicts if reward else None
        conflicts = find_conflicts(cluster) if pairs is None else Conflicts.of(Bags.empty(n), pairs)
    else:
        eligible = ~np.isin(np.arange(n), drop)
        needs_context = np.zeros(n, bool)
        conflicts = Conflicts.none(n)

    if len(kept):
        if (length := cost[kept].sum()) > budget:
            raise RelisError(
                f"keep asks for {length} {'sentences' if request.sentences else 'words'}, "
                f"over the budget of {budget}: keep fewer sentences, or raise the budget"
            )
        kept, needs_context = bring_needed(kept, needs_context, eligible, cost, budget)
        eligible[kept] = True
    elif not eligible.any():
        raise RelisError("nothing is left to summarise: every sentence is in drop")
    elif (shortest := cost[eligible].min()) > budget:
        raise RelisError(
            f"nothing fits in {budget} words: the shortest sentence has {shortest} words"
        )
    needs = count_needs(needs_context)
    rules = Rules(budget, cost, unbroken(eligible, needs), conflicts, needs, kept)
    return _without_conflicts_with_kept(rules)


def _readable(
    cluster: Cluster, request: Request, cost: Ints, budget: int, reward: BoundReward | None
) -> Mask:
    """The reward's mask or the surface rules', loosened as far as it takes for a sentence to fit.

    So an environment always offers a sentence, even where terminating at once is best.
    """
    own = reward.mask if reward and not reward.refuses else None
    mask = own or eligibility(cluster)
    # To keep or drop a sentence is to decide about all its copies.
    undecided = ~cluster.copies_of([*request.keep, *request.drop])
    original = undecided & (cluster.first_copy == np.arange(len(cost)))
    # An answer may be a later copy of a sentence, since its heading or file tells it apart.
    leading = np.zeros_like(undecided)
    leading[list(reward.leading if reward else ())] = True
    leading &= undecided

    eligible = original & mask.eligible
    if request.sentences:
        eligible &= cluster.lengths <= _LONGEST_UNCOUNTED
    eligible |= leading
    needs_context = mask.needs_context & (cluster.positions > 1) & ~leading
    needs = count_needs(needs_context)
    if request.keep or (unbroken(eligible, needs) & (with_needed(cost, needs) <= budget)).any():
        return Mask(eligible, needs_context)
    if not (own and (cost[eligible] <= budget).any()):
        eligible = original | leading
    return Mask(eligible, np.zeros_like(needs_context))


def _without_conflicts_with_kept(rules: Rules) -> Rules:
    if not len(rules.kept):
        return rules
    clash = rules.clash_table(rules.kept, np.arange(len(rules.cost)))
    clash[:, rules.kept] = False
    return rules._replace(eligible=unbroken(rules.eligible & ~clash.any(axis=0), rules.needs))


@lean_kernel
def clashes(rules: Rules, a: int, b: int) -> bool:
    """Whether two sentences may not stand in one summary. Those of one chain always may."""
    if a == b or not has_edges(rules.conflicts):
        return a == b
    same_chain = a - rules.needs[a] == b - rules.needs[b]
    return not same_chain and in_conflict(rules.conflicts, a, b)


@lean_kernel
def _fill_clash_table(rules: Rules, these: Ints, those: Ints, table: Bools) -> None:
    for i in range(len(these)):
        for j in range(len(those)):
            table[i, j] = clashes(rules, these[i], those[j])


@lean_kernel
def judge(rules: Rules, draft: Ints, sentence: int) -> int:
    """What adding `sentence` to `draft` leads to."""
    spent = rules.cost[sentence]
    follows = False
    for earlier in draft:
        if earlier == PADDING:
            break
        if clashes(rules, earlier, sentence):
            return INVALID
        spent += rules.cost[earlier]
        follows = earlier == sentence - 1 or (follows and not rules.ordered)
    if not rules.eligible[sentence] or (rules.needs[sentence] > 0 and not follows):
        return INVALID
    return ADDED if spent <= rules.budget else OVER_LENGTH


@lean_kernel
def fill_mask(rules: Rules, draft: Ints, mask: Bools) -> None:
    """`judge(...) == ADDED` for all sentences at once."""
    cost = rules.cost
    eligible = rules.eligible
    needs = rules.needs
    left = rules.budget
    size = 0
    while size < len(draft) and draft[size] != PADDING:
        left -= cost[draft[size]]
        size += 1
    for sentence in range(len(cost)):
        mask[sentence] = eligible[sentence] & (cost[sentence] <= left) & (needs[sentence] == 0)
    for step in range(size):
        following = draft[step] + 1
        if following < len(cost) and (step == size - 1 or not rules.ordered):
            mask[following] = eligible[following] & (cost[following] <= left)
    for step in range(size):
        mask[draft[step]] = False
        if has_edges(rules.conflicts):
            for sentence in range(len(cost)):
                mask[sentence] = mask[sentence] and not clashes(rules, draft[step], sentence)


@lean_kernel
def fill_action_masks(rules: Rules, drafts: Ints, masks: Bools) -> None:
    """A row of legal actions for each draft."""
    for row in range(len(drafts)):
        masks[row, TERMINATE] = True
        fill_mask(rules, drafts[row], masks[row, 1:])
