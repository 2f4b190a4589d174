"""`relis/ExtractiveSumm-v0`: build a summary of one cluster, a sentence at a time."""

from typing import Any

import gymnasium as gym
import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.envs.drafts import (
    advance,
    checked_action,
    clear,
    last_step,
    make_drafts,
    observation_space,
    render,
)
from relis_gym.mdp.rules import ADDED, fill_action_masks
from relis_gym.mdp.state_features import state_features
from relis_gym.mdp.task import Task
from relis_gym.reward_models import RewardSpec
from relis_gym.support.arrays import Bools, Floats


class ExtractiveSummEnv(gym.Env[Any, Any]):
    """The MDP of Gao et al. (2019). docs/environments/extractive-summ.md is its manual.

    Action 0 terminates and earns the reward of the draft; action i + 1 adds sentence i and earns
    0. A draft over the limit, or a repeated or ineligible sentence, ends the episode with
    `penalty`. A ready `task` takes the place of the arguments that describe one.
    """

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        cluster: Cluster | None = None,
        reward: RewardSpec = "default",
        *,
        words: int = 100,
        sentences: int | None = None,
        penalty: float = -1.0,
        observation: str = "paper",
        readable: bool = False,
        render_mode: str | None = None,
        task: Task | None = None,
    ) -> None:
        self.render_mode = render_mode
        self.task = task or Task.create(
            cluster, reward, words=words, sentences=sentences, penalty=penalty, readable=readable
        )
        self._features = state_features(self.task.cluster, self.task.rules)
        self._n_actions = self.task.n_sentences + 1
        self.action_space = gym.spaces.Discrete(self._n_actions)
        self.observation_space = space = observation_space(self.task, self._features, observation)
        rows = make_drafts(self.task, self._features, space, 1)
        self._chosen, self._held, self._observed = (array[0] for array in rows)
        self.draft: tuple[int, ...] = ()
        self._playing = False

    @property
    def cluster(self) -> Cluster:
        return self.task.cluster

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        clear(self._chosen, self._held, self._observed)
        self.draft, self._playing = (), True
        return self._observed.copy(), {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        action = checked_action(action, self._n_actions, self._playing)
        task = self.task
        outcome = advance(
            task.rules, self._features, self._chosen, self._held, self._observed, action
        )
        if outcome == ADDED:
            self.draft += (action - 1,)
            if self.render_mode == "human":
                self.render()
            return self._observed.copy(), 0.0, False, False, {}
        self._playing = False
        reward, info = last_step(task, self.draft, outcome)
        return self._observed.copy(), reward, True, False, info

    def action_masks(self) -> Bools:
        """Which actions avoid the penalty. Terminating always does."""
        masks = np.empty((1, self._n_actions), bool)
        fill_action_masks(self.task.rules, self._chosen[None], masks)
        return masks[0]

    def render(self) -> Any:
        return render(self.task, self.draft, self.render_mode)
