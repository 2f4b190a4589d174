"""The Gymnasium environments. `relis_gym.envs.sb3.SB3VecEnv` adapts the vector ones to SB3."""

from relis_gym.envs.answer import AnswerSummEnv, AnswerSummVectorEnv
from relis_gym.envs.corpus import ExtractiveSummCorpusEnv, ExtractiveSummCorpusVectorEnv
from relis_gym.envs.extractive import (
    ExtractiveSummEnv,
    ExtractiveSummVectorEnv,
    OrderedSummEnv,
    OrderedSummVectorEnv,
)
from relis_gym.envs.offline import to_minari
from relis_gym.envs.planted import PlantedSummEnv, PlantedSummVectorEnv
from relis_gym.envs.text import TextSummEnv, to_trl
from relis_gym.envs.wrappers import DenseReward, LegalActions
from relis_gym.task import Task

__all__ = [
    "AnswerSummEnv",
    "AnswerSummVectorEnv",
    "DenseReward",
    "ExtractiveSummCorpusEnv",
    "ExtractiveSummCorpusVectorEnv",
    "ExtractiveSummEnv",
    "ExtractiveSummVectorEnv",
    "LegalActions",
    "OrderedSummEnv",
    "OrderedSummVectorEnv",
    "PlantedSummEnv",
    "PlantedSummVectorEnv",
    "Task",
    "TextSummEnv",
    "to_minari",
    "to_trl",
]
