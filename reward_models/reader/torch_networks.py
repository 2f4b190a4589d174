"""The networks of `networks` in PyTorch, which only training needs. A test holds them together."""

import torch
from torch import Tensor, nn

from relis_gym.reward_models.reader.features import N_OF_PAIRS, N_OF_SENTENCES
from relis_gym.reward_models.reader.networks import ENCODED, FAULTS, OUTPUTS
from relis_gym.support.arrays import PADDING

_OWN, _CONTEXT, _STATE, _LINK = 192, 96, 128, 64
_DROPOUT = 0.15


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        described = N_OF_SENTENCES + 2
        self.own = nn.Linear(2 * ENCODED + described, _OWN)
        self.gru = nn.GRU(_OWN + described, _CONTEXT, bidirectional=True)
        self.whole = nn.Linear(2 * _CONTEXT, _STATE)
        self.state = nn.Linear(_OWN + 2 * _CONTEXT + described, _STATE)
        self.outputs = nn.Linear(_STATE, len(OUTPUTS))
        nn.init.constant_(self.outputs.bias, -2)

        self.pair = nn.Linear(N_OF_PAIRS, _LINK)
        self.later = nn.Linear(_STATE, _LINK)
        self.earlier = nn.Linear(_STATE, _LINK)
        self.adjacent = nn.Parameter(torch.zeros(_LINK))
        self.judged = nn.Linear(_STATE + _LINK, _LINK)
        self.faults = nn.Linear(_LINK, len(FAULTS))
        nn.init.constant_(self.faults.bias, -2)
        self.dropout = nn.Dropout(_DROPOUT)

    def sentence_states(self, means: Tensor, firsts: Tensor, features: Tensor) -> Tensor:
        vectors = nn.functional.normalize(means - means.mean(dim=0))
        cosines = vectors @ vectors.T
        likeness = cosines.tril(-1).amax(dim=1), cosines.triu(1).amax(dim=1)
        described = torch.column_stack([features, *likeness])
        encoded = self.dropout(torch.hstack([means, firsts]))
        own = self.dropout(self.own(torch.hstack([encoded, described])).relu())
        context = self.dropout(self.gru(torch.hstack([own, described]))[0])
        whole = self.whole(context.mean(dim=0))
        return (self.state(torch.hstack([own, context, described])) + whole).relu()

    def draft_states(self, states: Tensor, pairs: Tensor, drafts: Tensor) -> Tensor:
        places, listed = torch.arange(drafts.shape[1]), states[drafts]
        distance = places[:, None] - places
        links = self.pair(pairs[drafts[:, :, None], drafts[:, None, :]])
        links = links + self.later(listed)[:, :, None] + self.earlier(listed)[:, None, :]
        links = links + (distance == 1)[..., None] * self.adjacent
        is_earlier = (distance > 0) & (drafts != PADDING)[:, None, :]
        linked = (links * is_earlier[..., None]).amax(dim=2).relu()
        return self.judged(torch.cat([listed, linked], dim=-1)).relu()
