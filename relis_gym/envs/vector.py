"""Many copies of `relis/ExtractiveSumm-v0`, stepped by one compiled call."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from relis_gym.data.cluster import Cluster
from relis_gym.envs.drafts import Drafts, advance, first_draft, observation_space
from relis_gym.envs.infos import Infos
from relis_gym.envs.tasks import V0_REWARD, task_from
from relis_gym.envs.vector_base import DraftVectorEnv
from relis_gym.mdp.rules import Rules, fill_action_masks
from relis_gym.mdp.state_features import StateFeatures, state_features
from relis_gym.mdp.task import Task
from relis_gym.reward_models import RewardSpec
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.support.jit import lean_kernel


class ExtractiveSummVectorEnv(DraftVectorEnv):
    """Takes the arguments of `ExtractiveSummEnv`, and gives the same trajectories."""

    def __init__(
        self,
        num_envs: int = 1,
        cluster: Cluster | None = None,
        reward: RewardSpec = V0_REWARD,
        *,
        observation: str = "paper",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        task: Task | None = None,
        **settings: Any,
    ) -> None:
        self.task = task = task_from(cluster, reward, task, settings)
        self._reward = task.reward.for_episodes()
        self._features = state_features(task.cluster, task.rules)
        space = observation_space(task.rules, self._features, observation)
        modes = autoreset_mode, max_episode_steps, render_mode
        super().__init__(num_envs, space, task.n_sentences + 1, task.penalty, *modes)
        self._first = first_draft(task.rules, self._features, space)
        self._drafts = Drafts._make(np.tile(row, (num_envs, 1)) for row in self._first)
        self._chosen = self._drafts.chosen

    @property
    def cluster(self) -> Cluster:
        return self.task.cluster

    def action_masks(self) -> Bools:
        masks = np.empty((self.num_envs, self._n_actions), bool)
        fill_action_masks(self.task.rules, self._chosen, masks)
        return masks

    def _task_of(self, copy: int) -> Task:
        return self.task

    def _restart(self, wanted: Bools, options: dict[str, Any]) -> Infos:
        _restart_all(self._first, self._drafts, wanted)
        return {}

    def _advance(self, actions: Ints, skipped: Bools, outcomes: Ints) -> None:
        _advance_all(self.task.rules, self._features, self._drafts, actions, skipped, outcomes)

    def _observe(self, copies: Ints) -> Floats:
        observed = self._drafts.observed
        return observed.copy() if len(copies) == self.num_envs else observed[copies]

    def _score(self, copies: Ints) -> Floats:
        return self._reward.utilities(self._chosen.take(copies, axis=0))


@lean_kernel
def _advance_all(
    rules: Rules,
    features: StateFeatures,
    drafts: Drafts,
    actions: Ints,
    skipped: Bools,
    outcomes: Ints,
) -> None:
    chosen, held, observed = drafts
    for i in range(len(actions)):
        if not skipped[i]:
            outcomes[i] = advance(rules, features, chosen[i], held[i], observed[i], actions[i])


@lean_kernel
def _restart_all(first: Drafts, drafts: Drafts, wanted: Bools) -> None:
    for i in range(len(wanted)):
        if wanted[i]:
            _copy_into(drafts.chosen[i], first.chosen)
            _copy_into(drafts.held[i], first.held)
            _copy_into(drafts.observed[i], first.observed)


@lean_kernel
def _copy_into(target: Ints | Floats, source: Ints | Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]
