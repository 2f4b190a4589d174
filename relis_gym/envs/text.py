"""`relis/TextSumm-v0`. docs/environments/text-summ.md is its manual."""

import math
import string
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from relis_gym.data.cluster import Cluster, Corpus
from relis_gym.envs.base import METADATA, Documents, cluster_from, own_task, render
from relis_gym.envs.corpus import as_clusters
from relis_gym.envs.prompts import named_in, prompt_for
from relis_gym.envs.wrappers import added_wrappers
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import ADDED, ENDINGS, INVALID, TERMINATED, judge
from relis_gym.reward_models import REWARDS, RewardSpec, make_reward
from relis_gym.reward_models.free_text import reply_in
from relis_gym.support import extras
from relis_gym.support.arrays import Bags
from relis_gym.support.errors import RelisError, check_count
from relis_gym.task import PenaltyWatch, Task

_OF_CORPORA = "concepts-v2"  # the default reward, which reads a query and keeps its values
_INSTANCES = 2**31
_LONGEST_PROMPT = 2**16  # characters, only for what needs a bound, such as shared memory


class AnyText(gym.spaces.Text):
    """Every string belongs to it. Its length and characters are only those of `sample`."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


@dataclass(frozen=True, eq=False)
class Problem:
    """One task, with its prompt and the means to score any number of replies."""

    task: Task
    goal: str | None
    proof_seconds: float

    @cached_property
    def prompt(self) -> str:
        """The observation."""
        return prompt_for(self.task, goal=self.goal)

    def play(self, reply: str) -> tuple[float, dict[str, Any]]:
        """The return and last `info` of adding the named sentences in turn, then terminating."""
        task = self.task
        draft = task.rules.kept.tolist()
        named = named_in(reply)
        if named is None:
            return task.penalty, {"summary": tuple(draft), "ending": "unreadable"}
        for sentence in named:
            if sentence in task.rules.kept:
                continue
            outcome = self._adding(draft, sentence)
            if outcome != ADDED:
                return task.penalty, {"summary": tuple(draft), "ending": ENDINGS[outcome]}
            draft.append(sentence)
        info = {"summary": tuple(draft), "ending": ENDINGS[TERMINATED]}
        return task.reward.score_one(draft), info

    def _adding(self, draft: Sequence[int], sentence: int) -> int:
        if not 0 <= sentence < self.task.n_sentences:
            return INVALID
        return judge(self.task.rules, np.array(draft, np.int32), sentence)

    @cached_property
    def optimum(self) -> float | None:
        """The highest return, if the reward is in coverage form and that is proven in time."""
        from relis_gym.mdp.optimum import optimum  # scipy.optimize is slow to import

        reward = self.task.reward
        if not (self.proof_seconds and reward.coverage and reward.coverage_is_exact):
            return None
        try:
            summary, bound = optimum(self.task.rules, reward.coverage, self.proof_seconds)
        except RelisError:  # it found no summary in the time
            return None
        best = reward.score_one(summary)
        return best if math.isclose(best, bound, rel_tol=1e-5) else None


class TextSummEnv(gym.Env[str, str]):
    """One step: the observation is a prompt, and the action a reply that names sentences.

    It draws from `corpus`, or poses the one `cluster`, or else generates instances of a
    `difficulty`. `settings` are those of `Task.create`.
    """

    metadata = METADATA

    def __init__(
        self,
        corpus: Corpus | None = None,
        reward: RewardSpec | None = None,
        *,
        cluster: Documents | None = None,
        difficulty: int | None = None,
        proof_seconds: float = 30,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if sum(source is not None for source in (corpus, cluster, difficulty)) > 1:
            raise RelisError("give only one of corpus, cluster and difficulty")
        if not isinstance(proof_seconds, int | float) or not proof_seconds >= 0:
            raise RelisError(f"proof_seconds must be 0 or more, not {proof_seconds!r}")
        if cluster is not None:
            corpus = [cluster_from(cluster)]
        self.corpus = () if corpus is None else as_clusters(corpus)
        self.difficulty = 3 if difficulty is None else difficulty
        check_difficulty(self.difficulty)
        self.render_mode = render_mode
        self.observation_space = AnyText(_LONGEST_PROMPT, charset=string.printable)
        self.action_space = AnyText(3, charset=f"{string.digits},")
        # A file is read once.
        self._reward = reward if reward is None or reward in REWARDS else make_reward(reward)
        self._settings = settings
        self._proof_seconds = proof_seconds
        self._prepared: dict[int, Problem] = {}
        self._problem = self.problem(0)
        self._penalty_watch = PenaltyWatch(self.task.penalty)
        self._playing = False
        self.draft: tuple[int, ...] = ()

    @property
    def task(self) -> Task:
        """The present episode's task."""
        return self._problem.task

    def problem(self, number: int) -> Problem:
        """That of the corpus's cluster with this index, or of this generated instance."""
        check_count("the cluster's number", number, 0)
        if not self.corpus:
            cluster, facts = fact_instance(number, self.difficulty)
            has_budget = self._settings.keys() & {"words", "sentences", "request"}
            settings = self._settings | ({} if has_budget else {"sentences": self.difficulty})
            task = own_task(cluster, facts if self._reward is None else self._reward, settings)
            return Problem(task, GOAL if self._reward is None else None, self._proof_seconds)
        if number >= len(self.corpus):
            raise RelisError(f"there is no cluster {number} in a corpus of {len(self.corpus)}")
        if number not in self._prepared:
            reward = _OF_CORPORA if self._reward is None else self._reward
            task = own_task(self.corpus[number], reward, self._settings)
            self._prepared[number] = Problem(task, None, self._proof_seconds)
        return self._prepared[number]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        number = (options or {}).get("cluster")
        if number is None:
            number = int(self.np_random.integers(len(self.corpus) or _INSTANCES))
        self._problem = self.problem(number)
        self.draft = tuple(self.task.rules.kept.tolist())
        self._playing = True
        if self.render_mode == "human":
            self.render()
        return self._problem.prompt, {"cluster": self.task.cluster.id}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise RelisError(f'the action is the text of a reply, such as "2, 5", not {action!r}')
        if not self._playing:
            raise ResetNeeded("no episode is running: call reset() first")
        self._playing = False
        reward, info = self._problem.play(action)
        self.draft = info["summary"]
        is_legal = info["ending"] == ENDINGS[TERMINATED]
        if is_legal:
            self._penalty_watch.see(reward)
        if (best := self._problem.optimum) is not None and best > 0:
            info |= {"optimum": best, "share_of_optimum": reward / best if is_legal else 0.0}
        if self.render_mode == "human":
            self.render()
        return self._problem.prompt, reward, True, False, info

    def render(self) -> Any:
        return render(self.task.cluster, self.draft, self.render_mode)


# Generated instances whose facts can be read in the text, so that the task needs no data.
#
# At difficulty d there are 3d facts and 3d sentences, of which d may be chosen. A summary earns the
# share of the facts that it states. d sentences state three each and all together, so the optimum
# is 1. Another d - 1 state any three, and the rest one or none. To find the optimum is exact cover
# by 3-sets, which greedy choice solves ever less often as d grows.

GOAL = "state the most different facts"

_PLACES = "bank bridge cafe church dock farm gate gym hall inn lab mill park pool road school shop"
_STATES = "busy closed cold dark empty flooded new sold"
_FACTS = [f"the {place} is {state}" for place, state in product(_PLACES.split(), _STATES.split())]
_ASIDES = ["That is all.", "So they say.", "Well, there it is.", "There is not much more to tell."]
_PER_SENTENCE = 3
HARDEST = len(_FACTS) // _PER_SENTENCE


def check_difficulty(difficulty: int) -> None:
    """Raise `RelisError` unless instances of it can be made."""
    check_count("difficulty", difficulty)
    if difficulty > HARDEST:
        raise RelisError(f"difficulty must be from 1 to {HARDEST}, not {difficulty}")


def fact_instance(number: int, difficulty: int) -> tuple[Cluster, Coverage]:
    """A cluster, whose reference states every fact, and the reward that counts them."""
    rng = np.random.default_rng([number, difficulty])
    size = _PER_SENTENCE * difficulty
    facts = rng.choice(_FACTS, size, replace=False).tolist()
    planted = np.split(np.arange(size), difficulty)
    counts = [_PER_SENTENCE] * (difficulty - 1) + rng.integers(2, size=difficulty + 1).tolist()
    stated = [*planted, *(rng.choice(size, count, replace=False) for count in counts)]
    stated = [rng.permutation(stated[place]) for place in rng.permutation(size)]

    def sentence(own: np.ndarray) -> str:
        *first, last = [facts[fact] for fact in own] or [""]
        text = f"{', '.join(first)} and {last}." if first else f"{last}."
        return text.capitalize() if last else str(rng.choice(_ASIDES))

    reference = " ".join(map(sentence, planted))
    texts = list(map(sentence, stated))
    cluster = Cluster.from_sentences([texts], [reference], language="en", id=f"facts-{number}")
    rows = np.repeat(np.arange(size), list(map(len, stated)))
    bags = Bags.of(rows, np.concatenate(stated), size)
    return cluster, Coverage(bags, np.ones(size, int), np.full(size, 1 / size))


# `relis/TextSumm-v0` as the data set and reward function that TRL's trainers take.

_GENERATED = range(1000)


def to_trl(
    env: gym.Env[Any, Any], clusters: Iterable[int] | None = None
) -> tuple[Any, Callable[..., list[float]]]:
    """A `train_dataset` of chats, and the `reward_funcs` that pays what the environment would.

    `clusters` are the numbers that `reset` takes. By default they are those of the whole corpus,
    or of the first thousand generated instances.
    """
    extras.require("trl", "to_trl")
    from datasets import Dataset

    inner = getattr(env, "unwrapped", None)
    if not isinstance(inner, TextSummEnv) or added_wrappers(env):
        raise RelisError('to_trl takes gym.make("relis/TextSumm-v0", ...), without wrappers')
    problem = lru_cache(inner.problem)  # a trainer samples many replies to one prompt
    numbers = (range(len(inner.corpus)) or _GENERATED) if clusters is None else clusters
    rows = [
        {"prompt": [{"role": "user", "content": problem(number).prompt}], "cluster": number}
        for number in numbers
    ]

    def summary_reward(completions: Sequence[Any], cluster: Sequence[int], **_: Any) -> list[float]:
        replies = zip(cluster, map(reply_in, completions), strict=True)
        return [problem(number).play(reply)[0] for number, reply in replies]

    return Dataset.from_list(rows), summary_reward
