"""Learnt rewards on disk: a JSON header and plain arrays in one `.npz`, never a pickle."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

from relis_gym.mdp.reward import Reward
from relis_gym.support.storage import Arrays, Format, PathLike

MODEL = Format("reward-model", 2)  # which adds kinds of model, and changes none


class StoredReward(Reward):
    kind: ClassVar[str]

    @abstractmethod
    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        """The header's own fields, and the arrays."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        """Raises ValueError or LookupError if they do not fit together."""

    def save(self, path: PathLike) -> None:
        header, arrays = self.to_arrays()
        MODEL.save_arrays(path, {"model": self.kind, **header}, arrays)
