"""An SB3 policy that scores every sentence with the same weights, so it suits any input.

It reads the rows of the corpus environments and of AnswerSumm, with any columns of your own.
"""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from relis_gym.envs.corpus_kernels import COLUMNS, LEFT, LEGAL, TAKEN

_BARRED = -1e4
_SHARPNESS = 4.0  # a policy must tell one sentence from hundreds, which takes large logits
_TYPICAL_SENTENCES = 5


class SentenceScorer(torch.nn.Module):
    """Logits and a state summary for any number of sentences, in any order."""

    def __init__(self, hidden: int = 32, columns: int = len(COLUMNS)) -> None:
        super().__init__()
        self.columns = columns
        linear = torch.nn.Linear
        tanh = torch.nn.Tanh
        self.embed = torch.nn.Sequential(
            linear(columns, hidden), tanh(), linear(hidden, hidden), tanh()
        )
        self.add = linear(hidden, 1)
        self.pooled = torch.nn.Sequential(linear(hidden + columns + 1, hidden), tanh())
        self.terminate = linear(hidden, 1)
        self.latent_dim_pi = 1
        self.latent_dim_vf = hidden

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        rows = observations.view(len(observations), -1, self.columns)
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
        sentences = self.action_space.n - 1  # type: ignore[attr-defined]
        columns = int(self.features_dim // sentences)
        self.mlp_extractor = SentenceScorer(columns=columns)  # type: ignore[assignment]
