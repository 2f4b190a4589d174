"""One MaskablePPO policy, trained against ROUGE on the other splits and tested on a new one."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.agents import make_agent
from relis_gym.envs import ExtractiveSummCorpusEnv
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import CONCEPTS, ROUGE_METRICS, rouge_rows
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.support import extras

POLICY = "MaskablePPO, cross-input"


def cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("sb3", "this experiment")
    return [
        {"method": m, "split": setup.reported, "seed": seed}
        for m in ("Lead", POLICY, CONCEPTS)
        for seed in seeds
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    agent = make_agent({"Lead": "lead", POLICY: "maskable-ppo", CONCEPTS: "td"}[method], seed=seed)
    if method == POLICY:
        agent.fit(ExtractiveSummCorpusEnv(setup.training(split), "rouge"))
    reward = setup.model("concepts", split, seed) if method == CONCEPTS else "js"
    return rouge_rows(setup, setup.splits[split], reward, agent, readable=method == CONCEPTS)


def report(rows: list[Row], out: Path) -> list[Table]:
    return comparison("Cross-input learning", rows, ROUGE_METRICS, against="Lead")


CROSS_INPUT = Experiment(cells, run, report)
