"""The order in which chosen sentences are shown, under any reward."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from relis_gym.summarizing.ordering.arrangement import Episodes, as_a_text, by_date
from relis_gym.support.arrays import Bools, pad
from relis_gym.task import Task

_ROUNDING = 1e-12  # the same terms, summed in another order, may differ by this share


def without_copies(task: Task, chosen: list[int]) -> list[int]:
    """Each text once, except that no kept sentence goes."""
    kept = task.rules.kept.tolist()
    with_text: dict[int, int] = {}
    for index in [*kept, *chosen]:
        with_text.setdefault(task.cluster.first_copy[index], index)
    staying = {*kept, *with_text.values()}
    return [index for index in dict.fromkeys(chosen) if index in staying]


def reading_order(
    task: Task, chosen: list[int], *, as_text: bool = False, episodes: Episodes | None = None
) -> list[int]:
    """The order of the sources, unless the reward pays more for the order chosen.

    `as_text` goes on to arrange them so that each can be followed, for which one of the agent's
    `episodes` that is worth almost as much may take their place.
    """
    readable = _by_source(task, chosen)
    if as_text and (advice := task.reward.advice):  # its sentences were chosen to stand alone
        readable = _changes_first(task, by_date(task, readable), advice.first)
    elif as_text and not task.reward.ordered:
        readable = list(as_a_text(task, readable, episodes))
    if not task.reward.ordered:
        return readable
    as_chosen, as_read = task.reward.utilities(pad([chosen, readable]))
    return chosen if as_read < as_chosen - _ROUNDING * abs(as_chosen) else readable


def _changes_first(task: Task, summary: Sequence[int], is_change: Bools) -> list[int]:
    runs = task.rules.runs(summary)
    return list(chain(*sorted(runs, key=lambda run: not is_change[run].any())))


def _by_source(task: Task, chosen: list[int]) -> list[int]:
    """As in the sources, but starting with the document whose first sentence opens best."""
    cluster = task.cluster
    openers = list({cluster.document_of[index]: index for index in sorted(chosen)[::-1]}.values())
    if len(openers) < 2:
        return sorted(chosen)
    scores = task.reward.utilities(pad([[opener] for opener in openers]))
    opening = (scores - min(scores.min(), 0)) / np.sqrt(cluster.positions[openers])
    first = cluster.document_of[openers[opening.argmax()]]
    return sorted(chosen, key=lambda index: (cluster.document_of[index] != first, index))


def with_kept_placed(task: Task, summary: list[int]) -> list[int]:
    """Episodes start from the kept sentences, but the reward may like them better elsewhere."""
    if not task.reward.ordered:
        return summary
    runs, kept = task.rules.runs(summary), task.rules.kept
    for run in [run for run in runs if run[0] in kept]:
        others = [other for other in runs if other != run]
        orders = [runs, *([*others[:at], run, *others[at:]] for at in range(len(runs)))]
        utilities = task.reward.utilities(pad([list(chain(*order)) for order in orders]))
        runs = orders[utilities.argmax()]
    return list(chain(*runs))
