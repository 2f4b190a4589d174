"""Agents that learn nothing: lead, random, greedy and the exact optimum."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.agents.exploration import options_within
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import unpad
from relis_gym.support.errors import RelisError
from relis_gym.task import Task


@dataclass(kw_only=True, eq=False)
class LeadAgent(Agent):
    """Every document's first sentence, then every second one, and so on, as far as they fit."""

    name = "lead"
    needs_fit = False

    def _predict(self, task: Task) -> Sequence[int]:
        return task.rules.in_order(np.argsort(task.cluster.positions, kind="stable"))


@dataclass(kw_only=True, eq=False)
class RandomAgent(Agent):
    """Uniform draws among the legal sentences, until none is left."""

    name = "random"
    needs_fit = False

    def _predict(self, task: Task) -> Sequence[int]:
        return unpad(random_summaries(task.rules, 1, np.random.default_rng(self.seed))[0])


@dataclass(kw_only=True, eq=False)
class GreedyAgent(Agent):
    """The sentence with the largest gain per word, for as long as one gains anything.

    Short of evaluations, each step weighs a random sample of the sentences.
    """

    name = "greedy"
    needs_fit = False

    def _predict(self, task: Task) -> Sequence[int]:
        rng = np.random.default_rng(self.seed)
        draft = task.rules.completed([])
        utility = task.reward.score_one(draft)
        while len(options := task.extensions(draft)):
            if self.evaluations is not None:
                affordable = options_within(task, draft, self._affordable(self.evaluations))
                if not affordable:
                    return task.rules.in_order(rng.permutation(task.n_sentences), draft)
                options = options[np.sort(rng.permutation(len(options))[:affordable])]
            utilities = task.reward.utilities(options)
            best = np.argmax((utilities - utility) / task.rules.cost[options[:, -1]])
            if utilities[best] <= utility:
                break
            draft = options[best].tolist()
            utility = utilities[best]
        return draft


@dataclass(kw_only=True, eq=False)
class CentroidAgent(Agent):
    """The sentence that brings the draft's embedding nearest the cluster's, until none fits."""

    name = "centroid"
    needs_fit = False

    def _predict(self, task: Task) -> Sequence[int]:
        from relis_gym.meaning.encoders import choose_encoder, embed

        cluster = task.cluster
        encoder = choose_encoder(task.request.encoder, [cluster.language])
        directions = embed(encoder, [sentence.text for sentence in cluster.sentences])
        vectors = directions * cluster.lengths[:, None]  # a text is the sum of its words
        centroid = vectors.sum(axis=0)
        draft = task.rules.completed([])
        while len(options := task.legal(draft)):
            sums = vectors[draft].sum(axis=0) + vectors[options]
            nearness = sums @ centroid / np.linalg.norm(sums, axis=1).clip(1e-12)
            draft.append(int(options[nearness.argmax()]))
        return draft


class SavedAgent(Agent):
    """A policy that was named by its file. It is played as it is, and never fitted again."""

    name = "saved"
    needs_fit = False
    metered = False

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        super().__init__()
        vars(self)["name"] = agent.name

    def _forget(self) -> None:
        super()._forget()
        self.policy = self._agent.policy
        self.cross_input = self._agent.cross_input

    def _predict(self, task: Task) -> Sequence[int]:
        summary = self._agent.predict(task)  # which warns if today's rules bar some of it
        legal = task.rules.in_order(np.array(summary, np.int64))
        if not legal:  # or a summary would be made up of other sentences
            raise RelisError("this policy has no sentence that can be used here: fit it again")
        return legal


class FunctionAgent(Agent):
    """A user's plain function from a task to sentence indices."""

    name = "function"
    needs_fit = False

    def __init__(self, function: Callable[[Task], Sequence[int]]) -> None:
        super().__init__()
        self._function = function
        vars(self)["name"] = getattr(function, "__name__", self.name)

    def _predict(self, task: Task) -> Sequence[int]:
        return self._function(task)


@dataclass(kw_only=True, eq=False)
class ExactAgent(Agent):
    """The optimum of a coverage reward, by integer program."""

    name = "exact"
    metered = False  # it reads the table, and has no summary scored

    seconds: float = 120.0  # after which the best summary so far stands, and `bound` shows the gap

    @property
    def bound(self) -> float:
        """No legal summary scores higher. It equals the utility when the optimum is proven."""
        return float(self._weights("bound", 1)[0])

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        from relis_gym.mdp.optimum import optimum  # scipy.optimize is slow to import

        rules = task.rules
        coverage = task.coverage("the exact agent")
        excess = task.reward.excess(rules.most_sentences)
        if math.isinf(excess):
            raise RelisError(
                "the exact agent needs a reward in coverage form, and this one's is only a guide: "
                "use td, or set coverage_is_exact = True if the two are equal"
            )
        summary, bound = optimum(rules, coverage, self.seconds)
        self.policy = {"summary": np.array(summary, np.int64), "bound": np.array([bound + excess])}

    def _predict(self, task: Task) -> Sequence[int]:
        return self._weights("summary", dtype=int).tolist()
