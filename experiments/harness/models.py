"""Rewards that experiments train, kept on disk for the next experiment that needs the same."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.keys import data_digest, library_digest
from relis_gym.mdp.reward import RewardFunction
from relis_gym.reward_models import make_reward
from relis_gym.support.journal import digest
from relis_gym.training import train


class Learnt(NamedTuple):
    """A reward that is trained for the experiment, as `train` takes it."""

    model: str
    loss: str | None = None

    def trained_on(
        self, clusters: Sequence[Cluster], seed: int, folder: Path | None = None
    ) -> RewardFunction:
        """Without a `folder` it is always trained afresh."""
        if folder is None:
            return train(clusters, model=self.model, loss=self.loss, seed=seed)
        loss = self.loss or ("ce" if self.model == "features" else "plain")
        made_from = digest((library_digest(), data_digest({"training": clusters})))
        path = folder / f"{self.model}-{loss}-{made_from}-{seed}.npz"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            train(clusters, model=self.model, loss=self.loss, seed=seed).save(path)
        return make_reward(path)
