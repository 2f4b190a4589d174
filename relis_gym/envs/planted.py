"""`relis/PlantedSumm-v0`. docs/environments/extractive-summ.md is its manual."""

from typing import Any, NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.synthetic import FUNCTION_WORDS, made_up_word
from relis_gym.envs.extractive import ExtractiveSummEnv, ExtractiveSummVectorEnv
from relis_gym.mdp.reward import Coverage
from relis_gym.support.arrays import Bags, Floats, Ints
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.limits import WORDS
from relis_gym.task import Task


class _Planted:
    """Hands a generated cluster and reward to the environment that it is mixed into."""

    task: Task

    def __init__(self, *, instance: int = 0, topics: int = 4, **options: Any) -> None:
        if given := sorted(options.keys() & {"cluster", "reward", "task", "query", "known"}):
            raise RelisError(
                f"a planted instance has its own text and reward: leave out {given[0]}"
            )
        cluster, reward, self.planted = plant(instance, topics)
        super().__init__(**{"cluster": cluster, "reward": reward, "observation": "full"} | options)

    @property
    def optimum(self) -> float:
        """The highest return, which the `planted` sentences earn by stating every fact."""
        self.task.rules.check(self.planted, "the optimum is not known, as the planted summary")
        return self.task.reward.score_one(self.planted)


class PlantedSummEnv(_Planted, ExtractiveSummEnv):
    """A seeded instance that misleads greedy choice, with a budget of 25 words for each topic."""


class PlantedSummVectorEnv(_Planted, ExtractiveSummVectorEnv):
    """Many copies of one instance of `PlantedSummEnv`."""


# Coverage problems whose optimum is known by construction, and that mislead greedy choice.
#
# A summary earns the weight of each fact that it states, once, and the weights sum to 1. The
# planted sentences state every fact and fill the budget exactly, so nothing can score higher.
#
# Each planted sentence holds one of its topic's headlines and some details. A decoy holds all of
# the topic's headlines and one detail. It gains a little more than any planted sentence does, but
# then takes the room of one, and leaves the others only their details to add.

TOPIC_WORDS = 25  # a topic's share of the budget, and its number of facts
TOPIC_SENTENCES = 15  # two or three are planted, some are decoys, and the rest are asides
_DECOYS = 6
_HEADLINES_WORTH = 1.0, 1.15  # all of a topic's together, in planted sentences
_IMPORTANCE = 0.8, 1.2  # of a topic
_ASIDE_FACTS = 3
_DOCUMENTS = 5


class Instance(NamedTuple):
    cluster: Cluster
    reward: Coverage
    planted: tuple[int, ...]


class _Sentence(NamedTuple):
    facts: Ints
    words: int
    planted: bool = False


def plant(instance: int, topics: int) -> Instance:
    """The problem with this number, which is the same on every machine."""
    check_count("instance", instance, 0)
    check_count("topics", topics)
    WORDS.check(topics * TOPIC_WORDS, "the budget")
    rng = np.random.default_rng([instance, topics])
    weights = np.zeros(topics * TOPIC_WORDS)
    sentences = []
    for facts in np.arange(len(weights)).reshape(topics, TOPIC_WORDS):
        weights[facts], own = _topic(facts, len(weights), rng)
        sentences += own
    sentences = [sentences[index] for index in rng.permutation(len(sentences))]

    names = [made_up_word(rank) for rank in rng.permutation(20 * len(weights)).tolist()]
    texts = [_text(sentence, names, rng) for sentence in sentences]
    documents = [part.tolist() for part in np.array_split(texts, _DOCUMENTS)]
    cluster = Cluster.from_sentences(documents, language="en", id=f"planted-{instance}")
    stated = [sentence.facts for sentence in sentences]
    rows = np.repeat(np.arange(len(stated)), list(map(len, stated)))
    bags = Bags.of(rows, np.concatenate(stated), len(stated))
    return Instance(
        cluster.asked(budget=topics * TOPIC_WORDS),
        Coverage(bags, np.ones(len(weights), int), weights / weights.sum()),
        tuple(index for index, sentence in enumerate(sentences) if sentence.planted),
    )


def _topic(facts: Ints, n_facts: int, rng: np.random.Generator) -> tuple[Floats, list[_Sentence]]:
    """The weights of a topic's facts, and its sentences."""
    parts = np.array_split(facts, rng.integers(2, 4))
    headlines = np.array([part[0] for part in parts])
    details = np.setdiff1d(facts, headlines)
    headline_share = rng.uniform(*_HEADLINES_WORTH) / len(parts)
    weights = []
    for part in parts:
        detail_shares = (1 - headline_share) * rng.dirichlet(np.full(len(part) - 1, 8))
        weights.append(len(part) * np.append(headline_share, detail_shares))

    sentences = [_Sentence(part, len(part), planted=True) for part in parts]
    for detail in rng.choice(details, _DECOYS, replace=False):
        sentences.append(_Sentence(np.append(headlines, detail), len(parts[-1])))
    while len(sentences) < TOPIC_SENTENCES:
        anywhere = rng.choice(n_facts, _ASIDE_FACTS, replace=False)
        sentences.append(_Sentence(anywhere, int(rng.integers(8, 14))))
    return rng.uniform(*_IMPORTANCE) * np.concatenate(weights), sentences


def _text(sentence: _Sentence, names: list[str], rng: np.random.Generator) -> str:
    """One made-up word for each fact, among fillers that earn nothing."""
    first, *others = (names[fact] for fact in rng.permutation(sentence.facts))
    fillers = rng.choice(FUNCTION_WORDS, sentence.words - len(sentence.facts)).tolist()
    return " ".join([first.capitalize(), *rng.permutation(others + fillers)]) + "."
