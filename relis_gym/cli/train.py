"""`relis train`."""

from argparse import ArgumentParser, Namespace

import numpy as np

from relis_gym import training
from relis_gym.cli import say, train_judged
from relis_gym.cli.arguments import CORPUS_HELP, add_columns, add_common
from relis_gym.data.corpus import scan_corpus
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.provenance import warn_if_trained_on
from relis_gym.reward_models.relis.linear import FeaturesModel
from relis_gym.support.progress import track
from relis_gym.support.storage import check_writable


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("corpora", nargs="+", metavar="CORPUS", help=CORPUS_HELP)
    add("--out", required=True, metavar="FILE", help="where to save the model")
    add("--model", choices=["concepts", "features"], default="concepts", help="ours or the paper's")
    add(
        "--loss",
        choices=["ce", "mse", "mr", "im"],
        help="for ranking; with concepts, it fine-tunes",
    )
    add(
        "--no-report", action="store_true", help="skip the extra fit that measures held-out quality"
    )
    train_judged.add_arguments(parser)
    add_columns(parser)
    add_common(parser)


def run(arguments: Namespace) -> None:
    if train_judged.is_asked_for(arguments):
        train_judged.run(arguments)
        return
    check_writable(arguments.out)
    entries = [
        entry
        for corpus in arguments.corpora
        for entry in scan_corpus(corpus, columns=arguments.columns, encoding=arguments.encoding)
    ]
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
    seen, held_out = training.hold_out(clusters, np.random.default_rng(arguments.seed))
    if not held_out:
        say("held-out quality needs at least two clusters that share no document")
        return
    warn_if_trained_on("default", held_out)
    agent = "replay-td" if isinstance(model, FeaturesModel) else "td"
    rows: dict[str, tuple[RewardSpec, str]] = {
        f"yours, refitted to the other {len(seen)}": (training.train(seen, **options), agent),
        "shipped": ("default", "td"),
    }
    print(f"{f'Quality on {len(held_out)} held-out clusters':40}Spearman  ROUGE-1  ROUGE-2")
    for label, (reward, agent) in rows.items():
        rho, rouge1, rouge2 = training.quality(reward, held_out, arguments.words, agent)
        print(f"  {label:38}{rho:8.3f}{rouge1:9.2f}{rouge2:9.2f}")
