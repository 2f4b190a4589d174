"""The environments' ids. Gymnasium imports a class only when it is asked to make one."""

import gymnasium as gym

# Each id, and its single and vector classes in `relis_gym.envs`.
ENVIRONMENTS = {
    "relis/ExtractiveSumm-v0": ("ExtractiveSummEnv", "ExtractiveSummVectorEnv"),
    "ExtractiveSummEnv-v0": ("ExtractiveSummEnv", "ExtractiveSummVectorEnv"),
    "relis/ExtractiveSummCorpus-v0": ("ExtractiveSummCorpusEnv", "ExtractiveSummCorpusVectorEnv"),
    "relis/OrderedSumm-v0": ("OrderedSummEnv", "OrderedSummVectorEnv"),
    "relis/PlantedSumm-v0": ("PlantedSummEnv", "PlantedSummVectorEnv"),
}


def register_environments() -> None:
    module = f"{__package__}.envs"
    for name, (single, vector) in ENVIRONMENTS.items():
        gym.register(name, f"{module}:{single}", vector_entry_point=f"{module}:{vector}")
