"""What every part that uses PyTorch needs: repeatable runs, a step, weights as plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray

from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """One thread and a seeded generator, with the caller's restored afterwards."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def tensor(array: Any) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32)


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def weights_of(network: torch.nn.Module) -> dict[str, NDArray[Any]]:
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}


def restore(network: torch.nn.Module, weights: Arrays) -> None:
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        raise RelisError("the saved weights do not fit the network or its word vectors") from error
    network.eval()
