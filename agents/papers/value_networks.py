"""What the neural TD agents share: a network that values a draft, and greedy play with it."""

from collections.abc import Callable

import torch

from relis_gym.support.arrays import Ints, pad, unpad
from relis_gym.task import Task


def value_network(inputs: int, hidden: int) -> torch.nn.Module:
    return torch.nn.Sequential(
        torch.nn.Linear(inputs, hidden),
        torch.nn.ReLU(),
        torch.nn.Linear(hidden, hidden),
        torch.nn.ReLU(),
        torch.nn.Linear(hidden, 1),
        torch.nn.Flatten(0),
    )


def prefixes(row: Ints) -> Ints:
    summary = unpad(row)
    return pad([summary[:size] for size in range(1, len(summary) + 1)])


@torch.no_grad()
def decode(task: Task, value: Callable[[Ints], torch.Tensor]) -> list[int]:
    """Add the sentence of highest value until none fits."""
    draft: list[int] = []
    while len(options := task.extensions(draft)):
        draft = options[int(value(options).argmax())].tolist()
    return draft
