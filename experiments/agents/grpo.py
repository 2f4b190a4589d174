"""A small language model on the easiest `relis/TextSumm-v0`, before and after TRL's GRPO.

`--limit N` sets the steps of training. It is tested on instances that it was not trained on.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym
import numpy as np

from relis_gym.envs import to_trl
from relis_gym.envs.text import Problem
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, paired_p, select
from relis_gym.metrics.statistics import format_p
from relis_gym.support import extras

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS = 120
CHANCE = "Chance: any one sentence"
_UNSEEN = range(10**6, 10**6 + 100)
_REPLY = 3  # tokens
_GROUP = 8  # replies to the one prompt of a step


def _cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("trl", "training with GRPO")
    return [{"steps": setup.limit or STEPS, "seed": seed} for seed in seeds]


def _run(setup: Setup, steps: int, seed: int) -> Iterator[Row]:
    from trl import GRPOConfig, GRPOTrainer

    env: Any = gym.make("relis/TextSumm-v0", difficulty=1)
    unseen = [env.unwrapped.problem(number) for number in _UNSEEN[: 2 * steps]]
    for problem in unseen:
        rewards = [problem.play(str(n + 1))[0] for n in range(problem.task.n_sentences)]
        yield _row(CHANCE, problem, float(np.mean(rewards)), is_legal=True)

    dataset, reward = to_trl(env, range(steps))
    with TemporaryDirectory() as folder:
        settings = GRPOConfig(
            folder,
            max_steps=steps,
            learning_rate=2e-5,
            per_device_train_batch_size=_GROUP,
            num_generations=_GROUP,
            max_completion_length=_REPLY,
            model_init_kwargs={"dtype": "float32"},
            bf16=False,
            gradient_checkpointing=False,
            save_strategy="no",
            report_to="none",
            seed=seed,
        )
        trainer = GRPOTrainer(MODEL, reward, settings, train_dataset=dataset)
        yield from _tested("Before", trainer, unseen)
        trainer.train()
        yield from _tested("After", trainer, unseen)


def _tested(method: str, trainer: Any, problems: list[Problem]) -> Iterator[Row]:
    """By its likeliest reply."""
    tokenizer = trainer.processing_class
    for problem in problems:
        chat = [{"role": "user", "content": problem.prompt}]
        given = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(trainer.model.device)
        (tokens,) = trainer.model.eval().generate(**given, max_new_tokens=_REPLY, do_sample=False)
        reply = tokenizer.decode(tokens[given["input_ids"].shape[1] :], skip_special_tokens=True)
        reward, info = problem.play(reply)
        yield _row(method, problem, reward, is_legal=info["ending"] == "terminated")


def _row(method: str, problem: Problem, reward: float, is_legal: bool) -> Row:
    cluster = problem.task.cluster.id
    return {"method": method, "cluster": cluster, "reward": reward, "legal": 100 * is_legal}


def _report(rows: list[Row], out: Path) -> list[Table]:
    chance = select(rows, method=CHANCE)
    body = []
    for method in distinct(rows, "method"):
        own = select(rows, method=method)
        p = "" if method == CHANCE else format_p(paired_p(own, chance, "reward"))
        body.append([method, f"{mean(own, 'reward'):.2f}", f"{mean(own, 'legal'):.0f}", p])
    header = ["Policy", "Reward", "Legal replies, percent", "p against chance"]
    return [Table(f"GRPO on {MODEL}", header, body, "The optimum is 1, and the penalty -1.")]


GRPO = Experiment(_cells, _run, _report, seeds=1, needs_data=False, alone=True)
