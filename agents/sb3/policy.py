"""The cross-input policy as an agent keeps it: the weights of its scorer, and no SB3 model."""

from collections.abc import Callable

import torch

from relis_gym.agents.sb3_policy import SentenceScorer, SentenceScoringPolicy
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError
from relis_gym.support.pytorch import restore, tensor, weights_of
from relis_gym.support.storage import Arrays
from relis_gym.task import Task


def scorer_weights(policy: SentenceScoringPolicy) -> Arrays:
    return weights_of(policy.mlp_extractor)


def greedy_summary(
    weights: Arrays, task: Task, rows: Callable[[tuple[int, ...]], Floats]
) -> tuple[int, ...]:
    """Take the likeliest action until that is to terminate. `rows` observes a draft."""
    draft = tuple(task.rules.kept.tolist())
    columns = rows(draft).shape[1]
    first_layer = weights.get("embed.0.weight")
    if first_layer is not None and first_layer.shape[-1:] != (columns,):
        raise RelisError(
            f"this policy reads {first_layer.shape[-1]} columns of each sentence, not {columns}: "
            "pass predict an environment of the kind that it was fitted on, with the same features"
        )
    scorer = SentenceScorer(columns=columns)
    restore(scorer, weights)
    with torch.no_grad():
        while action := int(scorer.forward_actor(tensor(rows(draft)[None])).argmax()):
            draft += (action - 1,)
    return draft
