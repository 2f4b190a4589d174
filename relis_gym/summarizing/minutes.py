"""The minutes of a meeting, a thread or a chat: decisions, actions and open questions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.request import Request
from relis_gym.data.timeline import timeline
from relis_gym.grouping.columns import column_names
from relis_gym.grouping.parts import Part
from relis_gym.mdp.advice import Advice
from relis_gym.mdp.eligibility import Eligibility
from relis_gym.mdp.rules import make_rules
from relis_gym.meaning.word_vectors import meanings
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.legacy.reader.labels import ACTION, DECISION, FILLER, QUESTION
from relis_gym.reward_models.legacy.reader.model import ReaderModel
from relis_gym.reward_models.legacy.reader.present import LIKELY
from relis_gym.reward_models.legacy.reader.sentences import judge
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.scope import scope
from relis_gym.summarizing.summary import Summary
from relis_gym.support.arrays import Bools, Floats
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

NONE_FOUND = "None found."
_SECTIONS = {"Decisions": DECISION, "Actions": ACTION, "Open questions": QUESTION}
_MOST_FILLER = 0.2  # the chance that an item is only small talk
_MOST_JUDGED = 600  # sentences
_SAME_SUBJECT = 0.5  # a cosine


class Section(Group):
    """A part of the minutes. Each of its sentences is shown with its speaker and time."""

    def _scope(self, index: int) -> str | None:
        return scope(self.cluster, index, in_full=True)


def asks_for_minutes(cluster: Cluster, by: str) -> bool:
    """A table's own column of that name wins."""
    return by == "minutes" and by not in map(str.lower, column_names(cluster))


def minutes(whole: Cluster, part: Part, request: Request, reward: RewardSpec) -> list[Group]:
    """Of `part`, in whose numbers `request` is."""
    return [
        Section.made(
            title,
            f"{len(summary.indices)} of {found} found",
            None,
            summary,
            whole,
            part,
            part,
            "minutes",
        )
        for title, found, summary in _sections(part.cluster, request, reward)
    ]


def _sections(
    cluster: Cluster, request: Request, reward: RewardSpec
) -> Iterator[tuple[str, int, Summary]]:
    """Each one's title, count and sentences. The likeliest fill the budget."""
    if cluster.language != "en":
        raise RelisError(f"minutes can be made of English only, and this is {cluster.language}")
    if cluster.query:
        raise RelisError("minutes take no query: ask it without by=minutes")
    given = make_reward(reward)
    model = given if isinstance(given, ReaderModel) else make_reward("reader-v1")
    assert isinstance(model, ReaderModel)
    judged = judge(cluster, model.of_sentences)
    chances = judged.role[:, list(_SECTIONS.values())]
    role, chance = np.take(list(_SECTIONS.values()), chances.argmax(axis=1)), chances.max(axis=1)
    is_item = (chance > LIKELY) & (judged.role[:, FILLER] < _MOST_FILLER) & layout(cluster).prose
    is_item &= cluster.first_copy == np.arange(len(chance))
    merit = chance * (1 + judged.alone) * is_item
    items = np.argsort(-merit, kind="stable")[: min(is_item.sum(), _MOST_JUDGED)]

    now = model.present(cluster, items)
    is_settled = (role == QUESTION) & _settled_later(cluster, judged.role[:, DECISION], is_item)
    is_item &= ~now.outdated & ~is_settled
    # Beside its speaker, "Can you book the room?" needs no sentence before it.
    as_labelled = Eligibility(np.ones_like(is_item), leans=np.zeros_like(is_item))
    advice = Advice(as_labelled, ~is_item, now.rivals, is_item & (role == DECISION))
    task = Task.create(cluster, given, request=request.but(keep=()))
    for title, wanted in _SECTIONS.items():
        kept = [index for index in request.keep if role[index] == wanted]
        asked = request.but(readable=True, keep=kept)
        rules = make_rules(cluster, request.words_for(cluster), asked, advice=advice)
        own = items[(role[items] == wanted) & is_item[items]]
        moment = np.nan_to_num(timeline(cluster).moment)[cluster.document_of]
        chosen = sorted(rules.in_order(own), key=lambda index: (moment[index], index))
        why_empty = None if chosen else _why_empty(len(own))
        yield (
            title,
            max(len(own), len(chosen)),
            Summary(tuple(chosen), replace(task, rules=rules), why_empty=why_empty),
        )


def _why_empty(n_items: int) -> str:
    return f"{n_items} found, but none fits: raise the budget." if n_items else NONE_FOUND


def _settled_later(cluster: Cluster, decides: Floats, asked: Bools) -> Bools:
    """The sentences on whose subject a decision follows."""
    vectors, document = meanings(cluster).sentences, cluster.document_of
    moment = np.nan_to_num(timeline(cluster).moment)[document]
    turn = np.argsort(np.argsort(moment, kind="stable"))
    questions, decisions = np.flatnonzero(asked), np.flatnonzero(decides > LIKELY)[-_MOST_JUDGED:]
    follows = turn[questions, None] < turn[decisions]
    is_alike = vectors[questions] @ vectors[decisions].T > _SAME_SUBJECT
    settled = np.zeros(len(asked), bool)
    settled[questions] = (follows & is_alike).any(axis=1)
    return settled
