"""The cross-input policy as an agent keeps it: the weights of its scorer, and no SB3 model."""

import torch

from relis_gym.agents.sb3_policy import SentenceScorer, SentenceScoringPolicy
from relis_gym.envs.candidates import Candidates
from relis_gym.support.pytorch import restore, tensor, weights_of
from relis_gym.support.storage import Arrays


def scorer_weights(policy: SentenceScoringPolicy) -> Arrays:
    return weights_of(policy.mlp_extractor)


def greedy_summary(weights: Arrays, candidates: Candidates) -> tuple[int, ...]:
    """Take the likeliest action until that is to terminate."""
    scorer = SentenceScorer()
    restore(scorer, weights)
    draft: tuple[int, ...] = ()
    with torch.no_grad():
        while action := int(scorer.forward_actor(tensor(candidates.observe(draft)[None])).argmax()):
            draft += (action - 1,)
    return draft
