"""Agents: what maximises a reward. docs/agents.md describes each one and its settings."""

from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

from relis_gym.agents.base import POLICY, Agent
from relis_gym.support import extras
from relis_gym.support.errors import check_choice
from relis_gym.support.storage import PathLike

__all__ = ["AGENTS", "Agent", "load_agent", "make_agent"]

_CLASSES = {
    "td": "td.agent:TDAgent",
    "greedy": "baselines:GreedyAgent",
    "lead": "baselines:LeadAgent",
    "random": "baselines:RandomAgent",
    "exact": "baselines:ExactAgent",
    "replay-td": "papers.linear:ReplayTDAgent",
    "linear-td": "papers.linear:LinearTDAgent",
    "lstd": "papers.linear:LSTDAgent",
    "tabular-td": "papers.tabular:TabularTDAgent",
    "neural-td": "papers.neural:NeuralTDAgent",
    "deep-td": "papers.neural:DeepTDAgent",
    "priorsum": "papers.neural:PriorSumAgent",
    "ppo": "sb3.algorithms:PPOAgent",
    "a2c": "sb3.algorithms:A2CAgent",
    "dqn": "sb3.algorithms:DQNAgent",
    "maskable-ppo": "sb3.algorithms:MaskablePPOAgent",
}
_EXTRA_OF_MODULE = {"papers.neural": "neural", "sb3.algorithms": "sb3"}
AGENTS = tuple(_CLASSES)


def _agent_class(name: str) -> type[Agent]:
    check_choice("agent", name, AGENTS)
    module = _CLASSES[name].partition(":")[0]
    if module in _EXTRA_OF_MODULE:
        extras.require(_EXTRA_OF_MODULE[module], f"the {name} agent")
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
