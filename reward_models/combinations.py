"""Rewards that are made from other rewards: weighted sums, and the paper's rank form."""

import math
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward, Coverage, Reward, bind_reward
from relis_gym.mdp.rules import make_rules
from relis_gym.reward_models.registry import RewardSpec, make_reward, reward_name
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.support.arrays import Bags, Floats, Ints, offsets, pad, ranges
from relis_gym.support.errors import RelisError, check_count


@dataclass(frozen=True, eq=False)
class RankReward(Reward):
    """σ(y): how many summaries of a pool are no better than y under `reward`.

    `pool` is the summaries themselves, or how many random ones to draw.
    """

    reward: RewardSpec
    pool: int | Sequence[Sequence[int]] = field(default=POOL_SIZE, kw_only=True)
    seed: int = field(default=0, kw_only=True)

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        inner = bind_reward(make_reward(self.reward), cluster, words)
        if isinstance(self.pool, int):
            check_count("pool", self.pool)
            rng = np.random.default_rng(self.seed)
            return _Ranked(inner, random_pool(make_rules(cluster, words), self.pool, rng))
        return _Ranked(inner, pad(self.pool))


class _Ranked(BoundReward):
    def __init__(self, inner: BoundReward, pool: Ints) -> None:
        self.n_sentences = inner.n_sentences
        self.ordered = inner.ordered
        self._inner = inner
        self._sorted = np.sort(inner.batch(pool))

    def score(self, summaries: Ints) -> Floats:
        utilities = self._inner.score(summaries)
        # The same sentences in another order may sum to the last bit less.
        tolerant = utilities + 1e-12 * np.abs(utilities)
        return np.searchsorted(self._sorted, tolerant, side="right").astype(float)


class WeightedSum(Reward):
    """U = Σ weight × term, for terms `(weight, reward)` with any name, file or callable.

    It is a `Coverage` if every term is one exactly and no weight is negative. Otherwise the terms
    that have a coverage form and a positive weight make its guide.
    """

    def __init__(self, terms: Iterable[tuple[float, RewardSpec]]) -> None:
        listed = _checked(terms)
        self.terms = tuple((weight, make_reward(reward)) for weight, reward in listed)
        self._name = " + ".join(f"{weight:g} × {reward_name(term)}" for weight, term in listed)

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        # If every weight is 0, one term stays to give the sum its shape.
        counted = [(weight, term) for weight, term in self.terms if weight] or self.terms[:1]
        total = _BoundSum([(weight, bind_reward(term, cluster, words)) for weight, term in counted])
        return total.coverage if total.coverage_is_exact and total.coverage else total

    def __str__(self) -> str:
        return self._name

    def __deepcopy__(self, memo: dict[int, Any]) -> "WeightedSum":
        twin = object.__new__(type(self))  # a term may have state, or prepare itself in place
        vars(twin).update(deepcopy(vars(self), memo))
        return twin


def _checked(terms: Any) -> list[tuple[float, RewardSpec]]:
    listed = list(terms) if isinstance(terms, Iterable) else [terms]
    if not listed:
        raise RelisError("a WeightedSum needs at least one (weight, reward) pair")
    for term in listed:
        if not isinstance(term, tuple | list) or len(term) != 2:
            raise RelisError(f"a WeightedSum takes a list of (weight, reward) pairs, not {term!r}")
        if not isinstance(term[0], Real) or not math.isfinite(term[0]):
            raise RelisError(f"a weight comes first and must be a finite number, not {term[0]!r}")
    return [(float(weight), reward) for weight, reward in listed]


class SummedCoverage(Coverage):
    """The terms' tables end to end, so that each may number its grams as it likes."""

    def __init__(self, terms: Sequence[tuple[float, Coverage]]) -> None:
        self.terms = tuple(terms)
        self.inherit(*(term for weight, term in terms if weight > 0))
        tables = [table for _, table in terms]
        first_gram = offsets(np.array([len(table.depth) for table in tables]))[:-1]
        start = np.sum([table.bags.start for table in tables], axis=0)
        bags = Bags(start, *np.empty((2, start[-1]), np.int32))
        filled = start[:-1].copy()
        for table, first in zip(tables, first_gram.tolist(), strict=True):
            sizes = np.diff(table.bags.start)
            entries = ranges(filled, sizes)
            bags.item[entries] = table.bags.item + first
            bags.uses[entries] = table.bags.uses
            filled += sizes
        del entries  # before the table, which is as large
        gains = np.concatenate([weight * table.gains for weight, table in terms])
        costs = np.sum([weight * table.costs for weight, table in terms], axis=0)
        super().__init__(bags, np.concatenate([table.depth for table in tables]), gains, costs)


class _BoundSum(BoundReward):
    def __init__(self, terms: list[tuple[float, BoundReward]]) -> None:
        self.terms = terms
        self.n_sentences = terms[0][1].n_sentences
        self.ordered = any(term.ordered for _, term in terms)
        self.inherit(*(term for weight, term in terms if weight > 0))
        self.for_readers &= not self.ordered
        self.coverage_is_exact = all(
            weight >= 0 and term.coverage_is_exact and term.coverage for weight, term in terms
        )

    def score(self, summaries: Ints) -> Floats:
        return np.sum([weight * term.utilities(summaries) for weight, term in self.terms], axis=0)

    @cached_property
    def coverage(self) -> Coverage | None:
        tables = [(w, term.coverage) for w, term in self.terms if w >= 0 and term.coverage]
        return SummedCoverage(tables) if tables else None

    def excess(self, most_sentences: int) -> float:
        if any(weight < 0 for weight, _ in self.terms):
            return math.inf
        return sum(weight * term.excess(most_sentences) for weight, term in self.terms)

    def __deepcopy__(self, memo: dict[int, Any]) -> BoundReward:
        terms = deepcopy(self.terms, memo)
        return self if terms == self.terms else _BoundSum(terms)
