"""The environments' ids. Gymnasium imports a class only when it is asked to make one."""

from functools import partial
from typing import Any, NoReturn

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

# Each id, and what its classes in `relis_gym.envs` are called before "Env".
ENVIRONMENTS = {
    "relis/ExtractiveSumm-v0": "ExtractiveSumm",
    "ExtractiveSummEnv-v0": "ExtractiveSumm",
    "relis/ExtractiveSummCorpus-v0": "ExtractiveSummCorpus",
    "relis/OrderedSumm-v0": "OrderedSumm",
    "relis/PlantedSumm-v0": "PlantedSumm",
    "relis/AnswerSumm-v0": "AnswerSumm",
}
# Each retired id, and the one to use instead.
RETIRED = {
    "relis/ExtractiveSumm-v1": "relis/ExtractiveSumm-v0",
    "relis/ExtractiveSummCorpus-v1": "relis/ExtractiveSummCorpus-v0",
}


def register_environments() -> None:
    """Give Gymnasium every id, and an error for each retired one."""
    for name, stem in ENVIRONMENTS.items():
        path = f"{__package__}.envs:{stem}"
        gym.register(name, f"{path}Env", vector_entry_point=f"{path}VectorEnv")
    gym.register("relis/TextSumm-v0", f"{__package__}.envs:TextSummEnv")
    for retired, current in RETIRED.items():
        # A spec with the retired id's own version would make Gymnasium call -v0 out of date.
        refuse = partial(_refuse, retired)
        gym.registry[retired] = EnvSpec(current, refuse, vector_entry_point=refuse)


def _refuse(retired: str, /, **arguments: Any) -> NoReturn:
    raise gym.error.DeprecatedEnv(
        f"{retired} is retired, since its default reward was replaced: use {RETIRED[retired]} "
        'with reward="default", whose returns differ, or with a reward of your own'
    )
