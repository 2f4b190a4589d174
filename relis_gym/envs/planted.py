"""`relis/PlantedSumm-v0`. docs/environments/extractive-summ.md is its manual."""

from typing import Any

from relis_gym.envs.planting import plant
from relis_gym.envs.single import ExtractiveSummEnv
from relis_gym.envs.vector import ExtractiveSummVectorEnv
from relis_gym.support.errors import RelisError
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
