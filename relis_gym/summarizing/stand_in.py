"""Where the default's model cannot be had, a person still gets a summary, which says so.

Only the name "default" gives way. A reward that was made, or named by its version, never does. Nor
does a question, since matching words would turn a refusal into an answer.
"""

import logging
from dataclasses import replace
from typing import Any

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.model_files import ModelUnavailable
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.questions.model import AnswersModel
from relis_gym.task import Task

STAND_IN = "concepts-v2, standing in for the default"
STAND_IN_NOTE = (
    "Chosen by concepts-v2, since the default's model is not on this machine. "
    "Run `relis models --download` when online."
)

logger = logging.getLogger(__name__)


def task_for_a_person(cluster: Cluster, reward: RewardSpec, **options: Any) -> Task:
    """`Task.create`, with `concepts-v2` in place of a default whose model is out of reach."""
    try:
        return Task.create(cluster, reward, **options)
    except ModelUnavailable as error:
        query = options.get("query") or getattr(options.get("request"), "query", None)
        if reward != "default" or query or cluster.query:
            raise
        logger.warning("%s", error)
        task = Task.create(cluster, AnswersModel(plain="concepts-v2"), **options)
        return replace(task, reward_name=STAND_IN)
