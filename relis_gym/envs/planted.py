"""`relis/PlantedSumm-v0`."""

from typing import Any

from relis_gym.envs.planting import plant
from relis_gym.envs.single import ExtractiveSummEnv


class PlantedSummEnv(ExtractiveSummEnv):
    def __init__(self, *, instance: int = 0, topics: int = 4, **options: Any) -> None:
        cluster, reward, self.planted = plant(instance, topics)
        super().__init__(cluster, reward, **{"observation": "full", **options})
        self.optimum = float(reward.gains.sum())
