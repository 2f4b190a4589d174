"""What every part that uses PyTorch needs: repeatable runs, a step, weights as plain arrays."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays

_HIDDEN = 24
_STEPS = 300
_DECAY = 0.003  # the penalty on the hidden layer
_DIRECT_DECAY = 0.0003


@contextmanager
def repeatable(seed: int, threads: int = 1) -> Iterator[None]:
    """A fixed number of threads and a seeded generator, with the caller's restored afterwards."""
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads_before)


class MixedPrecision:
    """A BERT model to fine-tune, without dropout and with its embeddings frozen.

    It runs in bfloat16 where that is quicker. Steps, too small for that, go to `exact`.
    """

    def __init__(self, model: Any) -> None:
        self.model = model.eval()
        self.model.embeddings.requires_grad_(False)
        self.trained = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self.exact = {name: weight.detach().clone() for name, weight in self.trained.items()}
        self.published = {name: weight.numpy().copy() for name, weight in self.exact.items()}
        if torch.ops.mkldnn._is_mkldnn_bf16_supported():
            self.model.bfloat16()

    @property
    def tuned(self) -> Arrays:
        """Its weights as they are now."""
        return {name: weight.numpy() for name, weight in self.exact.items()}

    def step(self, optimiser: torch.optim.Optimizer, head: nn.Module) -> None:
        """After `backward`, take one step with the gradients clipped."""
        for name, weight in self.trained.items():
            self.exact[name].grad = weight.grad.float()
            weight.grad = None
        nn.utils.clip_grad_norm_([*self.exact.values(), *head.parameters()], 1)
        optimiser.step()
        optimiser.zero_grad()
        for name, weight in self.trained.items():
            weight.detach().copy_(self.exact[name])


def tensor(array: Any) -> torch.Tensor:
    """A copy of the array in 32-bit floats."""
    return torch.tensor(array, dtype=torch.float32)


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """Take one step down the gradient of the loss."""
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def weights_of(network: torch.nn.Module) -> dict[str, NDArray[Any]]:
    """A copy of the network's weights, as plain arrays."""
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}


def fit_network(rows: NDArray[Any], loss: Callable[[Tensor], Tensor]) -> Arrays:
    """The weights under which `networks.logits` of these rows have the least loss."""
    inputs = tensor(rows - rows.mean(axis=0))
    with repeatable(0):
        direct = nn.Linear(rows.shape[1], 1)
        hidden = nn.Linear(rows.shape[1], _HIDDEN)
        output = nn.Linear(_HIDDEN, 1)
        network = nn.ModuleDict({"direct": direct, "hidden": hidden, "output": output})
        optimiser = torch.optim.Adam(network.parameters(), lr=0.08)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, _STEPS)
        for _ in range(_STEPS):
            logits = direct(inputs) + output(hidden(inputs).relu())
            penalty = _DECAY * (hidden.weight.square().sum() + output.weight.square().sum())
            penalty += _DIRECT_DECAY * direct.weight.square().sum()
            descend(optimiser, loss(logits[:, 0]) + penalty)
            schedule.step()
    weights = weights_of(network)
    for layer in ("direct", "hidden"):  # so that they read the rows as they are
        weights[f"{layer}.bias"] -= weights[f"{layer}.weight"] @ rows.mean(axis=0)
    return weights


def restore(network: torch.nn.Module, weights: Arrays) -> None:
    """Give the network these weights, and set it to evaluate."""
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        raise RelisError("the saved weights do not fit the network or its word vectors") from error
    network.eval()
