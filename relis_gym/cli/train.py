"""`relis train`."""

from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from relis_gym import training
from relis_gym.cli import say
from relis_gym.cli.arguments import CORPUS_HELP, add_columns, add_common
from relis_gym.data.corpus import Entry, scan_corpus
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.provenance import warn_if_trained_on
from relis_gym.reward_models.relis.feature_sets import OUR_FEATURES, make_features
from relis_gym.reward_models.relis.judged import (
    Comparisons,
    agreement,
    check_ids,
    compare,
    correlations,
    fit_model,
    held_out_predictions,
)
from relis_gym.reward_models.relis.judgements import judgement_rows, read_judgements
from relis_gym.reward_models.relis.linear import FeaturesModel
from relis_gym.reward_models.sentence_scorer.labels import are_labels, read_labels
from relis_gym.reward_models.sentence_scorer.learning import Adaptation, fit_reader
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track
from relis_gym.support.storage import check_writable
from relis_gym.text.display import printable


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis train`."""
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
    _add_judgement_arguments(parser)
    add_columns(parser)
    add_common(parser)


def run(arguments: Namespace) -> None:
    """Learn a reward, and save it."""
    if is_asked_for(arguments):
        _train_on_judgements(arguments)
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


# `relis train --judgements`.


def _add_judgement_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("learning from judgements instead of references").add_argument
    add(
        "--judgements",
        action="append",
        metavar="FILE",
        help="JSON Lines of scores, choices, labels or judged drafts; may be repeated",
    )
    add("--features", metavar="MODULE:NAME", help=f"yours, or {', '.join(OUR_FEATURES)} (both)")
    add("--aspects", metavar="NAME,...", help='which of a "scores" object to average (all)')
    add("--from-scratch", action="store_true", help="fine-tune on these labels alone")


def is_asked_for(arguments: Namespace) -> bool:
    """Whether to learn from judgements. The flags that need them are refused without."""
    if arguments.judgements is None and (
        arguments.features or arguments.aspects or arguments.from_scratch
    ):
        raise RelisError("--features, --aspects and --from-scratch need --judgements FILE")
    return arguments.judgements is not None


def _train_on_judgements(arguments: Namespace) -> None:
    check_writable(arguments.out)
    rows = [row for file in arguments.judgements for row in judgement_rows(file)]
    if are_labels(rows, for_summaries=bool(arguments.features or arguments.aspects)):
        _run_on_labels(arguments, rows)
        return
    aspects = arguments.aspects and [name.strip() for name in arguments.aspects.split(",")]
    judgements = [one for file in arguments.judgements for one in read_judgements(file, aspects)]
    features = make_features(arguments.features)
    loss = arguments.loss or "ce"
    entries = _entries(arguments)
    check_ids(judgements, [entry.id for entry in entries])
    named = {judgement.cluster_id for judgement in judgements}
    needed = [entry for entry in entries if entry.id in named]
    clusters = [entry.load(arguments.language) for entry in track(needed, "reading")]
    rng = np.random.default_rng(arguments.seed)
    judged = compare(clusters, judgements, features, rng, arguments.words)
    model = fit_model(judged, features, loss)
    model.save(arguments.out)
    say(f"saved a model of {len(judgements)} judgements to {arguments.out}")
    print("Weights of the standardised features")
    for name, weight in model.named_weights.items():
        print(f"  {printable(name):32}{weight:+.3f}")
    if not arguments.no_report:
        _report(judged, loss)


def _entries(arguments: Namespace) -> list[Entry]:
    options = {name: getattr(arguments, name) for name in ("columns", "encoding")}
    return [entry for corpus in arguments.corpora for entry in scan_corpus(corpus, **options)]


def _run_on_labels(arguments: Namespace, rows: list[tuple[str, Any]]) -> None:
    named = {str(row.get("id")) for _, row in rows if isinstance(row, dict)}
    needed = [entry for entry in _entries(arguments) if entry.id in named]
    clusters = [entry.load(arguments.language) for entry in track(needed, "reading")]
    labelled = read_labels(clusters, rows)
    adaptation = None if arguments.from_scratch else Adaptation(labelled)
    if adaptation:
        adaptation.model().save(arguments.out)
    else:
        fit_reader(labelled, from_scratch=True, seed=arguments.seed).save(arguments.out)
    say(f"saved a reader model to {arguments.out}")
    if adaptation and not arguments.no_report:
        _report_labels(adaptation)


def _report_labels(adaptation: Adaptation) -> None:
    from sklearn.metrics import roc_auc_score  # slow to import

    if not (measured := list(adaptation.held_out())):
        say("held-out quality needs labels that differ, in two clusters or more")
        return
    print(f"{'AUC on clusters held out in turn':34}{'labels':>8}{'shipped':>9}{'yours':>8}")
    for name, truth, *chances in measured:
        shipped, adapted = (roc_auc_score(truth, each) for each in chances)
        print(f"  {name:32}{len(truth):8}{shipped:9.2f}{adapted:8.2f}")


def _report(judged: Comparisons, loss: str) -> None:
    predictions = held_out_predictions(judged, loss)
    tested = judged.among(~np.isnan(predictions))
    if not tested.leads.any():
        say("held-out quality needs two clusters that each have a summary rated above another")
        return
    print("On clusters held out in turn")
    print(f"  {'pairs ordered as judged':32}{agreement(tested, predictions):.1%} (chance 50%)")
    if rhos := correlations(judged, predictions):
        print(f"  {'mean Spearman within a cluster':32}{np.mean(rhos):.3f}")
