"""An SB3 policy for the corpus environment, which scores every sentence with the same weights."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from relis_gym.envs.candidates import COLUMNS, LEFT, LEGAL, TAKEN

_BARRED = -1e4
_SHARPNESS = 4.0  # a policy must tell one sentence from hundreds, which takes large logits
_TYPICAL_SENTENCES = 5


class SentenceScorer(torch.nn.Module):
    """Logits and a state summary for any number of sentences, in any order."""

    def __init__(self, hidden: int = 32) -> None:
        super().__init__()
        linear, tanh = torch.nn.Linear, torch.nn.Tanh
        self.embed = torch.nn.Sequential(
            linear(len(COLUMNS), hidden), tanh(), linear(hidden, hidden), tanh()
        )
        self.add = linear(hidden, 1)
        self.pooled = torch.nn.Sequential(linear(hidden + len(COLUMNS) + 1, hidden), tanh())
        self.terminate = linear(hidden, 1)
        self.latent_dim_pi, self.latent_dim_vf = 1, hidden

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        rows = observations.view(len(observations), -1, len(COLUMNS))
        legal = rows[..., LEGAL] > 0
        embedded = self.embed(rows[legal])  # most rows are padding or do not fit
        owner = legal.nonzero()[:, 0]
        total = embedded.new_zeros(len(rows), embedded.shape[1]).index_add(0, owner, embedded)
        draft = (rows * rows[..., TAKEN, None]).sum(dim=1) / _TYPICAL_SENTENCES
        mean = total / legal.sum(dim=1, keepdim=True).clamp(min=1)
        state = self.pooled(torch.cat([mean, draft, rows[:, 0, LEFT, None]], dim=1))
        logits = rows.new_full(legal.shape, _BARRED).masked_scatter(
            legal, _SHARPNESS * self.add(embedded)
        )
        return torch.cat([self.terminate(state), logits], dim=1), state

    def forward_actor(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[1]


class SentenceScoringPolicy(MaskableActorCriticPolicy):
    """`MaskablePPO(SentenceScoringPolicy, corpus_env, gamma=1)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "ortho_init": False})
        # The scorer's outputs are the logits already. The layer that SB3 adds gets no gradient.
        self.action_net = torch.nn.Identity()

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = SentenceScorer()  # type: ignore[assignment]
