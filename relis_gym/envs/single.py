"""`relis/ExtractiveSumm-v0`: build a summary of one cluster, a sentence at a time."""

from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.envs.base import DraftEnv
from relis_gym.envs.drafts import advance, first_draft, observation_space
from relis_gym.envs.tasks import V0_REWARD, task_from
from relis_gym.mdp.rules import fill_action_masks
from relis_gym.mdp.state_features import state_features
from relis_gym.mdp.task import Task
from relis_gym.reward_models import RewardSpec
from relis_gym.support.arrays import Bools, Floats


class ExtractiveSummEnv(DraftEnv):
    """The MDP of Gao et al. (2019). docs/environments/extractive-summ.md is its manual.

    Action 0 terminates and earns the reward of the draft; action i + 1 adds sentence i and earns
    0. A draft over the limit, or a repeated or ineligible sentence, ends the episode with
    `penalty`. `settings` are that, and a `request` or its fields, as in `Task.create`. A ready
    `task` takes the place of the arguments that describe one.
    """

    def __init__(
        self,
        cluster: Cluster | None = None,
        reward: RewardSpec = V0_REWARD,
        *,
        observation: str = "paper",
        render_mode: str | None = None,
        task: Task | None = None,
        **settings: Any,
    ) -> None:
        task = task_from(cluster, reward, task, settings)
        super().__init__(task, task.n_sentences + 1, render_mode)
        self._features = state_features(task.cluster, task.rules)
        self.observation_space = space = observation_space(task.rules, self._features, observation)
        self._first = first_draft(task.rules, self._features, space)
        self._restart({})

    def action_masks(self) -> Bools:
        masks = np.empty((1, self._n_actions), bool)
        fill_action_masks(self.task.rules, self._chosen[None], masks)
        return masks[0]

    def _restart(self, options: dict[str, Any]) -> dict[str, Any]:
        chosen, held, observed = self._first
        self._chosen, self._held, self._observed = chosen.copy(), held.copy(), observed.copy()
        return {}

    def _advance(self, action: int) -> int:
        rules, features = self.task.rules, self._features
        return advance(rules, features, self._chosen, self._held, self._observed, action)

    def _observe(self) -> Floats:
        return self._observed.copy()
