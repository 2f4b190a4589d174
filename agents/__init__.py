"""Agents: what maximises a reward. docs/agents.md describes each one and its settings."""

from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

from relis_gym import extras
from relis_gym.agents.base import POLICY, Agent
from relis_gym.errors import check_choice
from relis_gym.storage import PathLike

__all__ = ["AGENTS", "Agent", "load_agent", "make_agent"]

_CLASSES = {
    "td": "td:TDAgent",
    "greedy": "baselines:GreedyAgent",
    "lead": "baselines:LeadAgent",
    "random": "baselines:RandomAgent",
    "exact": "baselines:ExactAgent",
    "replay-td": "linear:ReplayTDAgent",
    "linear-td": "linear:LinearTDAgent",
    "lstd": "linear:LSTDAgent",
    "tabular-td": "tabular:TabularTDAgent",
    "neural-td": "neural:NeuralTDAgent",
    "deep-td": "neural:DeepTDAgent",
    "priorsum": "neural:PriorSumAgent",
    "ppo": "sb3:PPOAgent",
    "a2c": "sb3:A2CAgent",
    "dqn": "sb3:DQNAgent",
    "maskable-ppo": "sb3:MaskablePPOAgent",
}
AGENTS = tuple(_CLASSES)


def _agent_class(name: str) -> type[Agent]:
    check_choice("agent", name, AGENTS)
    module = _CLASSES[name].partition(":")[0]
    if module in {"neural", "sb3"}:
        extras.require(module, f"the {name} agent")
    return resolve_name(f"{__name__}.{_CLASSES[name]}")


def make_agent(name: str = "td", **settings: Any) -> Agent:
    agent = _agent_class(name)
    for setting in settings:
        check_choice(f"{name} setting", setting, [field.name for field in fields(agent)])
    return agent(**settings)


def load_agent(path: PathLike) -> Agent:
    """Whichever agent `save` wrote to `path`."""
    header, _ = POLICY.load_arrays(path)
    return _agent_class(header.get("agent", "")).load(path)
