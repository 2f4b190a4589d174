"""Optional dependencies, and what to tell someone who lacks them."""

from importlib.util import find_spec

from relis_gym.support.errors import RelisError

_MODULES = {
    "benchmark": ("sumy", "lede"),
    "dask": ("distributed",),
    "minari": ("minari", "h5py", "PIL"),
    "neural": ("torch", "sentence_transformers", "transformers"),
    "plots": ("matplotlib",),
    "sb3": ("stable_baselines3", "sb3_contrib"),
    "topics": ("umap",),
    "trl": ("trl", "datasets"),
    "wordnet": ("rouge_metric",),
}


def require(extra: str, purpose: str) -> None:
    """Say which extra to install for `purpose`, unless it is there."""
    missing = [module for module in _MODULES[extra] if find_spec(module) is None]
    if missing:
        package = missing[0].replace("_", "-")
        raise RelisError(
            f"{purpose} needs {package}: install relis-gym[{extra}], "
            f'with pip install ".[{extra}]" in the checkout'
        )
