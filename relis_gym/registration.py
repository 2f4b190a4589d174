"""The environments' ids. Gymnasium imports a class only when it is asked to make one."""

import gymnasium as gym

_V1 = {"reward": "answers-v1"}  # which reads a query and known documents

# Each id, what its classes in `relis_gym.envs` are called before "Env", and its own defaults.
ENVIRONMENTS: dict[str, tuple[str, dict[str, str]]] = {
    "relis/ExtractiveSumm-v0": ("ExtractiveSumm", {}),
    "relis/ExtractiveSumm-v1": ("ExtractiveSumm", _V1),
    "ExtractiveSummEnv-v0": ("ExtractiveSumm", {}),
    "relis/ExtractiveSummCorpus-v0": ("ExtractiveSummCorpus", {}),
    "relis/ExtractiveSummCorpus-v1": ("ExtractiveSummCorpus", _V1),
    "relis/OrderedSumm-v0": ("OrderedSumm", {}),
    "relis/PlantedSumm-v0": ("PlantedSumm", {}),
    "relis/AnswerSumm-v0": ("AnswerSumm", {}),
}


def register_environments() -> None:
    for name, (stem, defaults) in ENVIRONMENTS.items():
        path = f"{__package__}.envs:{stem}"
        gym.register(name, f"{path}Env", vector_entry_point=f"{path}VectorEnv", kwargs=defaults)
