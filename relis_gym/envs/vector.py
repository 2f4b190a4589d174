"""Many copies of `relis/ExtractiveSumm-v0`, stepped by one compiled call."""

from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from relis_gym.data.cluster import Cluster
from relis_gym.envs.drafts import (
    Drafts,
    advance,
    bad_action,
    clear,
    make_drafts,
    observation_space,
    render,
)
from relis_gym.mdp.rules import ADDED, ENDINGS, TERMINATED, Rules, fill_action_masks
from relis_gym.mdp.state_features import StateFeatures, state_features
from relis_gym.mdp.task import Task
from relis_gym.reward_models import RewardSpec
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints, unpad
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.jit import lean_kernel

_ENDING_NAMES = np.array(ENDINGS, object)


@lean_kernel
def _step_all(
    rules: Rules,
    features: StateFeatures,
    drafts: Drafts,
    actions: Ints,
    restart: Bools,
    outcomes: Ints,
) -> None:
    chosen, held, observed = drafts
    for i in range(len(actions)):
        if restart[i]:
            clear(chosen[i], held[i], observed[i])
        else:
            outcomes[i] = advance(rules, features, chosen[i], held[i], observed[i], actions[i])


@lean_kernel
def _pack(chosen: Ints, ended: Bools, packed: Ints, bounds: Ints) -> int:
    """Write the ended drafts end to end, and where each starts. Returns how many there are."""
    n = size = bounds[0] = 0
    for i in range(len(ended)):
        if ended[i]:
            for sentence in chosen[i]:
                if sentence == PADDING:
                    break
                packed[size] = sentence
                size += 1
            n += 1
            bounds[n] = size
    return n


class ExtractiveSummVectorEnv(VectorEnv[Floats, Any, Any]):
    """Takes the arguments of `ExtractiveSummEnv`, and gives the same trajectories."""

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi"],
        "render_fps": 1,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        cluster: Cluster | None = None,
        reward: RewardSpec = "default",
        *,
        observation: str = "paper",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        task: Task | None = None,
        **settings: Any,
    ) -> None:
        check_count("num_envs", num_envs)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.num_envs, self.render_mode = num_envs, render_mode
        self.task = task or Task.create(cluster, reward, **settings)
        self._reward = self.task.reward.for_episodes()
        self._features = state_features(self.task.cluster, self.task.rules)
        self._n_actions = self.task.n_sentences + 1
        space = observation_space(self.task, self._features, observation)
        self.single_observation_space = space
        self.single_action_space = gym.spaces.Discrete(self._n_actions)
        self.observation_space = batch_space(space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._drafts = make_drafts(self.task, self._features, space, num_envs)
        self._ended = np.zeros(num_envs, bool)
        self._started = False

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """`options={"reset_mask": mask}` resets some copies only."""
        super().reset(seed=seed[0] if isinstance(seed, list) else seed)
        self._clear((options or {}).get("reset_mask", slice(None)))
        self._started = True
        return self._drafts.observed.copy(), {}

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        task, drafts = self.task, self._drafts
        outcomes = np.zeros(self.num_envs, np.int64)  # ADDED, which a restart leaves as it is
        _step_all(task.rules, self._features, drafts, self._checked(actions), self._ended, outcomes)
        ended = outcomes != ADDED
        self._ended = ended.copy()
        rewards = np.where(ended, task.penalty, 0.0)
        finished = (outcomes == TERMINATED).nonzero()[0]
        if len(finished):
            rewards[finished] = self._reward.score(drafts.chosen.take(finished, axis=0))
        infos = self._last_infos(outcomes, ended) if np.count_nonzero(ended) else {}
        if infos and self.autoreset_mode is AutoresetMode.SAME_STEP:
            last = _objects(drafts.observed[ended], ended)
            infos = _masked({"final_obs": last, "final_info": infos}, ended)
            self._clear(ended)
        return drafts.observed.copy(), rewards, ended, np.zeros(self.num_envs, bool), infos

    def action_masks(self) -> Bools:
        """One row per copy, as `ExtractiveSummEnv.action_masks`."""
        masks = np.empty((self.num_envs, self._n_actions), bool)
        fill_action_masks(self.task.rules, self._drafts.chosen, masks)
        return masks

    def render(self) -> Any:
        return tuple(render(self.task, unpad(row), self.render_mode) for row in self._drafts.chosen)

    def _checked(self, actions: Any) -> Ints:
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise RelisError(
                f"actions must be {self.num_envs} whole numbers, "
                f"not {actions.dtype} of shape {actions.shape}"
            )
        actions = actions.astype(np.int64)
        worst = actions.view(np.uint64).argmax()  # seen so, a negative action is the largest
        if not 0 <= actions[worst] < self._n_actions:
            raise bad_action(int(actions[worst]), self._n_actions)
        waiting = self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any()
        if waiting or not self._started:
            raise ResetNeeded("a copy has no running episode: call reset() first")
        return actions

    def _clear(self, rows: Any) -> None:
        chosen, held, observed = self._drafts
        chosen[rows], held[rows], observed[rows], self._ended[rows] = PADDING, 0, 0, False

    def _last_infos(self, outcomes: Ints, ended: Bools) -> dict[str, Any]:
        chosen = self._drafts.chosen
        packed, bounds = np.empty(chosen.size, np.int32), np.empty(self.num_envs + 1, np.int32)
        n = _pack(chosen, ended, packed, bounds)
        flat = tuple(packed[: bounds[n]].tolist())
        summaries = [flat[start:end] for start, end in pairwise(bounds[: n + 1].tolist())]
        infos = {"summary": _objects(summaries, ended), "ending": _ENDING_NAMES[outcomes]}
        return _masked(infos, ended)


def _objects(values: Any, present: Bools) -> Any:
    column = np.empty(len(present), object)
    column[present] = np.fromiter(values, object, len(values))
    return column


def _masked(infos: dict[str, Any], present: Bools) -> dict[str, Any]:
    """Gymnasium's convention: `_key` says which copies have `key`."""
    return infos | {f"_{key}": present.copy() for key in infos}
