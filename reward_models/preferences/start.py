"""The reward that a reader's answers start from, and how a file names it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from relis_gym.mdp.reward import RewardFunction
from relis_gym.reward_models.registry import (
    RETIRED,
    REWARDS,
    RewardSpec,
    fixed_name,
    make_reward,
    reward_name,
    stored_reward,
)
from relis_gym.support.errors import RelisError

# Answers that were given on a retired reward are refitted on its successor.
# The name alone, or as a term in the name of a `WeightedSum`.
_NAMES_RETIRED = re.compile(rf"(?:^|(?<=× ))(?:{'|'.join(RETIRED)})(?=$| \+ )")


@dataclass(frozen=True)
class Start:
    """A file can bring back a shipped or a saved reward. Code has to be given again."""

    name: str  # a fixed name or an absolute path; for code, `module:name` or the object's own name
    is_code: bool = False
    given: RewardFunction | None = field(default=None, compare=False)

    @classmethod
    def of(cls, reward: RewardSpec) -> Self:
        made = make_reward(reward)
        if not isinstance(reward, str | os.PathLike):
            return cls(reward_name(reward), True, made)
        if reward in REWARDS:
            return cls(fixed_name(str(reward)), False, made)
        if Path(reward).is_file():
            return cls(str(Path(reward).resolve()), False, made)
        return cls(str(reward), True, made)

    def reward(self) -> RewardFunction:
        if self.given is not None:
            return self.given
        if self.is_code:
            raise RelisError(
                f"the saved answers start from your own reward, {self.name}, and a file never "
                "imports code: give that reward and the file to tune, serve or Tuner again"
            )
        return stored_reward(self.name)

    def spec(self) -> RewardSpec:
        """The reward, or "default" by that name, for which another may stand in."""
        return "default" if self == Start(fixed_name("default")) else self.reward()

    def resumed(self, asked: "Start | None", path: object) -> "Start":
        """The start of the answers in `path`, for a run that may have `asked` for one."""
        if asked is not None and asked != self:
            raise RelisError(f"{path} was started from the reward {self.name}")
        return asked or self

    def to_json(self) -> dict[str, Any]:
        return {"base": self.name, "base_is_code": self.is_code}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        name = _NAMES_RETIRED.sub(lambda found: RETIRED[found[0]], str(record["base"]))
        return cls(name, bool(record.get("base_is_code", False)))
