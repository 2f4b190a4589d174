"""Which sentences a request admits to a summary, and which it insists on."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.chains import bring_needed, count_needs, unbroken, with_needed
from relis_gym.mdp.eligibility import Eligibility, eligibility
from relis_gym.mdp.verdict import Verdict
from relis_gym.support.arrays import Bools, Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.indices import checked_indices

_LONGEST_UNCOUNTED = 50  # words; under a budget of sentences the longest would always win


class Admission(NamedTuple):
    """The fields of `Rules` with the same names."""

    eligible: Bools
    needs: Ints
    kept: Ints


def admit(
    cluster: Cluster,
    request: Request,
    cost: Ints,
    budget: int,
    *,
    understood: Eligibility | None = None,
    verdict: Verdict | None = None,
) -> Admission:
    keep: Ints = np.array(sorted(checked_indices(request.keep, len(cost), "keep")), np.int32)
    drop = checked_indices(request.drop, len(cost), "drop")
    eligible, leans = np.ones(len(cost), bool), np.zeros(len(cost), bool)
    eligible[drop] = False
    if request.readable:
        eligible, leans = _readable(
            cluster, request, cost, budget, understood or eligibility(cluster)
        )
        if verdict:
            # An answer may be a later copy of a sentence, since its heading or file tells it apart.
            is_decided = cluster.copies_of([*keep, *drop])
            answers = [sentence for sentence in verdict.answers if not is_decided[sentence]]
            eligible[answers] = True
            leans[answers] = False
    if len(keep):
        _check_kept_fit(
            int(cost[keep].sum()), budget, "sentences" if request.sentences else "words"
        )
        keep, leans = bring_needed(keep, leans, eligible, cost, budget)
        eligible[keep] = True
    elif not eligible.any():
        raise RelisError("nothing is left to summarise: every sentence is in drop")
    elif (shortest := cost[eligible].min()) > budget:
        raise RelisError(
            f"nothing fits in {budget} words: the shortest sentence has {shortest} words"
        )
    needs = count_needs(leans)
    return Admission(unbroken(eligible, needs), needs, keep)


def _check_kept_fit(length: int, budget: int, unit: str) -> None:
    if length > budget:
        raise RelisError(
            f"keep asks for {length} {unit}, over the budget of {budget}: "
            "keep fewer sentences, or raise the budget"
        )


def _undecided(cluster: Cluster, request: Request) -> Bools:
    """The first copy of each text. To keep or drop a sentence is to decide about all its copies."""
    first_copy = cluster.first_copy
    original = first_copy == np.arange(len(first_copy))
    original[first_copy[[*request.keep, *request.drop]]] = False
    return original


def _readable(
    cluster: Cluster, request: Request, cost: Ints, budget: int, understood: Eligibility
) -> tuple[Bools, Bools]:
    """What is eligible and what leans. If nothing readable fits, any sentence will do."""
    original = _undecided(cluster, request)
    eligible = original & understood.eligible
    if request.sentences:
        eligible &= cluster.lengths <= _LONGEST_UNCOUNTED
    leans = understood.leans & (cluster.positions > 1)
    needs = count_needs(leans)
    if request.keep or (unbroken(eligible, needs) & (with_needed(cost, needs) <= budget)).any():
        return eligible, leans
    return original, np.zeros_like(leans)
