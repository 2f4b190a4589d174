"""The Gymnasium environments. `relis_gym.envs.sb3.SB3VecEnv` adapts the vector one to SB3."""

import gymnasium as gym

from relis_gym.envs.corpus import ExtractiveSummCorpusEnv
from relis_gym.envs.planted import PlantedSummEnv
from relis_gym.envs.shaping import DenseReward
from relis_gym.envs.single import ExtractiveSummEnv
from relis_gym.envs.vector import ExtractiveSummVectorEnv
from relis_gym.mdp.task import Task

__all__ = [
    "DenseReward",
    "ExtractiveSummCorpusEnv",
    "ExtractiveSummEnv",
    "ExtractiveSummVectorEnv",
    "PlantedSummEnv",
    "Task",
]

gym.register(
    "relis/ExtractiveSumm-v0",
    entry_point=f"{__name__}:ExtractiveSummEnv",
    vector_entry_point=f"{__name__}:ExtractiveSummVectorEnv",
)
gym.register("relis/ExtractiveSummCorpus-v0", entry_point=f"{__name__}:ExtractiveSummCorpusEnv")
gym.register("relis/PlantedSumm-v0", entry_point=f"{__name__}:PlantedSummEnv")
