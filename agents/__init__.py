"""Agents: what maximises a reward. docs/agents.md describes each one and its settings."""

from copy import deepcopy
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from relis_gym.agents.base import POLICY, Agent
from relis_gym.support import extras
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.support.plugins import import_object, lazy_names, names_an_object
from relis_gym.support.storage import PathLike

__all__ = ["AGENTS", "Agent", "load_agent", "make_agent"]

__getattr__, __dir__ = lazy_names(__name__, {})  # its modules, such as `relis_gym.agents.papers`

_CLASSES = {
    "td": "td.agent:TDAgent",
    "td-table": "td.agent:TableTDAgent",
    "td-scores": "td.agent:ScoresTDAgent",
    "td-dyna": "td.agent:DynaTDAgent",
    "greedy": "baselines:GreedyAgent",
    "lead": "baselines:LeadAgent",
    "random": "baselines:RandomAgent",
    "centroid": "baselines:CentroidAgent",
    "exact": "baselines:ExactAgent",
    "restarts": "search:RestartsAgent",
    "anneal": "search:AnnealAgent",
    "llm": "llm:LLMAgent",
    "replay-td": "papers.linear:ReplayTDAgent",
    "linear-td": "papers.linear:LinearTDAgent",
    "lstd": "papers.linear:LSTDAgent",
    "tabular-td": "papers.tabular:TabularTDAgent",
    "neural-td": "papers.neural:NeuralTDAgent",
    "deep-td": "papers.neural:DeepTDAgent",
    "priorsum": "papers.rankers:PriorSumAgent",
    "tcsum": "papers.tcsum:TCSumAgent",
    "tcsum-minus": "papers.tcsum:TCSumMinusAgent",
    "srsum": "papers.srsum:SRSumAgent",
    "ppo": "sb3:PPOAgent",
    "a2c": "sb3:A2CAgent",
    "dqn": "sb3:DQNAgent",
    "maskable-ppo": "sb3:MaskablePPOAgent",
}
_NEURAL = ("neural", "rankers", "tcsum", "srsum")
_EXTRA_OF_MODULE = {f"papers.{module}": "neural" for module in _NEURAL} | {"sb3": "sb3"}
AGENTS = tuple(_CLASSES)


def _agent_class(name: str) -> type[Agent]:
    check_choice("agent", name, AGENTS)
    module = _CLASSES[name].partition(":")[0]
    if module in _EXTRA_OF_MODULE:
        extras.require(_EXTRA_OF_MODULE[module], f"the {name} agent")
    return resolve_name(f"{__name__}.{_CLASSES[name]}")


def as_agent(agent: Any) -> Agent:
    """An `Agent` as it is, or one that asks a plain function `f(task)` for sentence indices."""
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, type) or not callable(agent):
        raise RelisError(
            f"an agent must be a name, an Agent instance or a function of a task, not {agent!r:.80}"
        )
    return resolve_name(f"{__name__}.baselines:FunctionAgent")(agent)


def make_agent(name: str = "td", **settings: Any) -> Agent:
    """A built-in agent, a saved policy's file, or `module:name` for a class, agent or function."""
    if name not in AGENTS and Path(name).is_file():
        agent = resolve_name(f"{__name__}.baselines:SavedAgent")(load_agent(name))
    else:
        agent = import_object(name, "agent") if names_an_object(name) else _agent_class(name)
    if not (isinstance(agent, type) and issubclass(agent, Agent)):
        agent = as_agent(agent)
    for setting in settings:
        check_choice(f"{name} setting", setting, [field.name for field in fields(agent)])
    if isinstance(agent, Agent):
        twin = deepcopy(agent)  # which keeps a policy that it has learnt
        vars(twin).update(settings)
        twin._check_settings()
        return twin
    try:
        return agent(**settings)
    except TypeError as error:
        raise RelisError(f"cannot make the agent {name}: {error}") from error


def load_agent(path: PathLike) -> Agent:
    """Whichever built-in agent `save` wrote to `path`. A file never causes an import of yours."""
    name = POLICY.load_arrays(path)[0].get("agent")
    if name not in AGENTS:
        raise RelisError(f"{path} holds the unknown agent {name!r}: open it with its class's load")
    return _agent_class(name).load(path)
