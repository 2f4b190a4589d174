"""The commands that take a corpus. Each imports its own machinery, which the others never need."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from relis_gym.cli import say
from relis_gym.cli.summarize import summary_options
from relis_gym.corpus import scan_corpus
from relis_gym.errors import RelisError
from relis_gym.progress import track
from relis_gym.reward_models import RewardSpec
from relis_gym.storage import check_writable
from relis_gym.text.display import json_line
from relis_gym.text.languages import check_language


def batch(arguments: Namespace) -> None:
    from relis_gym.batch import Settings, run_batch

    if arguments.language:
        check_language(arguments.language)
    names = ("reward", "language", "column", "strict", "scores")
    settings = Settings(
        options=summary_options(arguments), **{n: getattr(arguments, n) for n in names}
    )
    failures = run_batch(
        arguments.corpus,
        arguments.out,
        settings,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    if failures:
        raise RelisError(
            f"{failures} of the clusters failed; see the error rows in {arguments.out}"
        )


def train(arguments: Namespace) -> None:
    from relis_gym import training
    from relis_gym.reward_models.features import FeaturesModel
    from relis_gym.reward_models.ranking import split_dev

    check_writable(arguments.out)
    entries = [entry for corpus in arguments.corpora for entry in scan_corpus(corpus)]
    clusters = [entry.load(arguments.language) for entry in track(entries, "reading")]
    options = {name: getattr(arguments, name) for name in ("model", "loss", "words", "seed")}
    model = training.train(clusters, **options)
    model.save(arguments.out)
    say(f"saved a {arguments.model} model of {len(clusters)} clusters to {arguments.out}")
    if isinstance(model, FeaturesModel):
        print("Weights of the standardised features")
        print(
            "\n".join(f"  {name:28}{weight:+.3f}" for name, weight in model.named_weights.items())
        )
    if arguments.no_report:
        return
    if len(clusters) < 2:
        say("held-out quality needs at least two clusters")
        return
    seen, held_out = split_dev(clusters, np.random.default_rng(arguments.seed))
    agent = "replay-td" if isinstance(model, FeaturesModel) else "td"
    rows: dict[str, tuple[RewardSpec, str]] = {
        f"yours, refitted to the other {len(seen)}": (training.train(seen, **options), agent),
        "shipped (has seen DUC 2001 and 2002)": ("default", "td"),
    }
    print(f"{f'Quality on {len(held_out)} held-out clusters':40}Spearman  ROUGE-1  ROUGE-2")
    for label, (reward, agent) in rows.items():
        rho, rouge1, rouge2 = training.quality(reward, held_out, arguments.words, agent)
        print(f"  {label:38}{rho:8.3f}{rouge1:9.2f}{rouge2:9.2f}")


def evaluate(arguments: Namespace) -> None:
    from relis_gym import evaluation

    if arguments.language:
        check_language(arguments.language)
    options = {name: getattr(arguments, name) for name in ("words", "wordnet", "language", "seed")}
    summaries = evaluation.read_summaries(arguments.summaries)
    if empty := sum(not text.strip() for text in summaries.values()):
        say(f"{empty} of the summaries are empty or failed, and score 0")
    report = evaluation.evaluate(summaries, arguments.corpus, **options)
    if arguments.format == "json":
        print(json_line(report))
        return
    print(
        f"Mean recall in percent over {report['clusters']} clusters, with 95% bootstrap intervals"
    )
    for metric, (low, high) in report["intervals"].items():
        variant = "  summary-level" if metric == "rougeL" else ""
        print(f"ROUGE-{metric[-1]}  {report[metric]:6.2f}  ({low:.2f} to {high:.2f}){variant}")
    print(report["signature"])


def experiment(arguments: Namespace) -> None:
    from relis_gym.experiments.runner import run_experiment
    from relis_gym.experiments.setup import Setup

    names = ("duc", "test_year", "limit", "wordnet", "neural", "vectors")
    setup = Setup(
        corpora=tuple(arguments.corpus), **{name: getattr(arguments, name) for name in names}
    )
    print(
        run_experiment(arguments.name, setup, Path(arguments.out), arguments.seeds, arguments.jobs)
    )
    say(f"rows, tables and plots are in {arguments.out}")
