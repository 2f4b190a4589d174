"""The order in which chosen sentences are shown, under any reward."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from relis_gym.summarizing.difficulty import Difficulty, Sources, describe_sources
from relis_gym.support.arrays import Floats, Ints, pad, unpad
from relis_gym.task import Task

Episodes = tuple[Ints, Floats]  # padded summaries, and their rewards

# The reward that is given up, as a share of a mean sentence's, to be rid of
_REFERENCE_PRICE = 0.07  # one unexplained reference,
_TRANSITION_PRICE = 0.02  # or one unit of abruptness.
_ALTERNATIVES = 16
# Each takes time that is quadratic in the number of sentences.
_LONG = 8
_LONG_ALTERNATIVES = 3
_MOST_SENTENCES = 16  # a longer summary keeps its opening, and goes on document by document
_EXCUSED = 0.7  # of a reference that no sentence explains: more context may yet make it plain
_SKIPPING = 1.0  # the cost of passing over an earlier document, where their order is known
_SAME_DOCUMENT = 0.2  # the bonus for going on with the document at hand


def as_a_text(
    task: Task, summary: Sequence[int], episodes: Episodes | None = None
) -> tuple[int, ...]:
    """`summary` in a better order, or one of the legal `episodes` that is worth almost as much.

    The sentences of a document always keep their order, and its neighbours stay together, so one
    that depends follows its predecessor.
    """
    sources = describe_sources(task.cluster)
    if not sources.are_articles or not summary:
        return by_date(task, summary)
    if len(summary) > _MOST_SENTENCES:
        document = task.cluster.document_of
        dated = by_date(task, summary)
        return tuple(sorted(dated, key=lambda index: document[index] != document[summary[0]]))
    difficulty = Difficulty(task, sources)
    utility = task.reward.score_one(summary)
    per_sentence = utility / len(summary)
    best = _in_order(task, sources, difficulty, summary)
    best_cost = _price(difficulty, best)
    opening = best[0]
    for other, reward in _near_best(episodes, summary):
        loss = (utility - reward) / per_sentence
        if loss >= best_cost:
            break
        # The opening tells what happened, which no smoother text makes up for.
        if opening in other and loss + _least_price(difficulty, other) < best_cost:
            text = _in_order(task, sources, difficulty, other)
            if (cost := loss + _price(difficulty, text)) < best_cost:
                best = text
                best_cost = cost
    return best


def by_date(task: Task, summary: Sequence[int]) -> tuple[int, ...]:
    """`summary` from the earliest document to the latest, if they have an order."""
    sources = describe_sources(task.cluster)
    if not sources.have_an_order:
        return tuple(summary)
    document = task.cluster.document_of
    return tuple(sorted(summary, key=lambda index: (sources.lateness[document[index]], index)))


def _near_best(
    episodes: Episodes | None, summary: Sequence[int]
) -> Iterator[tuple[tuple[int, ...], float]]:
    """Best first, and one for each reward: equal ones are the same sentences in another order."""
    if episodes is not None:
        drafts, rewards = episodes
        most = _LONG_ALTERNATIVES if len(summary) > _LONG else _ALTERNATIVES
        for row in np.unique(-rewards, return_index=True)[1][:most]:
            if (other := unpad(drafts[row])) and set(other) != set(summary):
                yield other, float(rewards[row])


def _price(difficulty: Difficulty, text: Sequence[int]) -> float:
    return sum(
        _REFERENCE_PRICE * difficulty.unexplained(index, text[:place])
        + _TRANSITION_PRICE * max(difficulty.transition(index, text[:place]), 0)
        for place, index in enumerate(text)
    )


def _least_price(difficulty: Difficulty, chosen: Sequence[int]) -> float:
    """No order of these sentences has a lower `_price`."""
    return _REFERENCE_PRICE * sum(_inevitable(difficulty, index, chosen) for index in chosen)


def _inevitable(difficulty: Difficulty, index: int, chosen: Sequence[int]) -> float:
    return difficulty.unexplained(index, [other for other in chosen if other != index])


def _in_order(
    task: Task, sources: Sources, difficulty: Difficulty, chosen: Sequence[int]
) -> tuple[int, ...]:
    """Again and again, take the next sentence of the earliest document that need not wait."""
    waiting: dict[int, list[int]] = {}
    for index in by_date(task, sorted(chosen)):
        waiting.setdefault(task.cluster.sentences[index].document, []).append(index)
    inevitable = {index: _inevitable(difficulty, index, chosen) for index in chosen}
    text: list[int] = []
    current = -1

    def cost_of_taking(document: int) -> float:
        index = waiting[document][0]
        cost = difficulty.unexplained(index, text) + difficulty.transition(index, text)
        earliest = sources.lateness[next(iter(waiting))]
        if text and sources.have_an_order and sources.lateness[document] > earliest:
            cost += _SKIPPING
        if document == current:
            return cost - inevitable[index] - _SAME_DOCUMENT
        return cost - _EXCUSED * inevitable[index] if text else cost

    while waiting:
        if not text or text[-1] + 1 not in waiting.get(current, ()):
            current = min(waiting, key=cost_of_taking)
        text.append(waiting[current].pop(0))
        if not waiting[current]:
            del waiting[current]
    return tuple(text)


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
    if as_text and task.reward.mask:  # its sentences were chosen to stand alone
        readable = list(by_date(task, readable))
    elif as_text and not task.reward.ordered:
        readable = list(as_a_text(task, readable, episodes))
    readable = _by_priority(task, readable)
    if not task.reward.ordered:
        return readable
    as_chosen, as_read = task.reward.utilities(pad([chosen, readable]))
    return chosen if as_read < as_chosen - _ROUNDING * abs(as_chosen) else readable


def _by_priority(task: Task, summary: list[int]) -> list[int]:
    """An answer or a change leads. The other sentences keep their order."""
    priority = task.reward.priority
    if priority is None or not priority.any():
        return summary
    return list(chain(*sorted(task.rules.runs(summary), key=lambda run: -priority[run].max())))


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
    runs = task.rules.runs(summary)
    kept = task.rules.kept
    for run in [run for run in runs if run[0] in kept]:
        others = [other for other in runs if other != run]
        orders = [runs, *([*others[:at], run, *others[at:]] for at in range(len(runs)))]
        utilities = task.reward.utilities(pad([list(chain(*order)) for order in orders]))
        runs = orders[utilities.argmax()]
    return list(chain(*runs))
