"""`relis train --judgements`."""

from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from relis_gym.cli import say
from relis_gym.data.corpus import Entry, scan_corpus
from relis_gym.reward_models.legacy.reader.labels import are_labels, read_labels
from relis_gym.reward_models.legacy.reader.learning import Accuracy, comparisons, fit_reader
from relis_gym.reward_models.relis.comparisons import Comparisons, check_ids, compare
from relis_gym.reward_models.relis.feature_sets import OUR_FEATURES, make_features
from relis_gym.reward_models.relis.judgements import judgement_rows, read_judgements
from relis_gym.reward_models.relis.learning import correlations, fit_model, held_out_predictions
from relis_gym.reward_models.relis.ridge import agreement
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track
from relis_gym.support.storage import check_writable
from relis_gym.text.display import printable


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("learning from judgements instead of references").add_argument
    add("--judgements", metavar="FILE", help="JSON Lines of scores, choices or sentence labels")
    add("--features", metavar="MODULE:NAME", help=f"yours, or {', '.join(OUR_FEATURES)} (both)")
    add("--aspects", metavar="NAME,...", help='which of a "scores" object to average (all)')
    add("--from-scratch", action="store_true", help="labels replace the shipped ones, not add")


def is_asked_for(arguments: Namespace) -> bool:
    if arguments.judgements is None and (
        arguments.features or arguments.aspects or arguments.from_scratch
    ):
        raise RelisError("--features, --aspects and --from-scratch need --judgements FILE")
    return arguments.judgements is not None


def run(arguments: Namespace) -> None:
    check_writable(arguments.out)
    rows = list(judgement_rows(arguments.judgements))
    if are_labels(rows, for_summaries=bool(arguments.features or arguments.aspects)):
        _run_on_labels(arguments, rows)
        return
    aspects = arguments.aspects and [name.strip() for name in arguments.aspects.split(",")]
    judgements = read_judgements(arguments.judgements, aspects)
    features, loss = make_features(arguments.features), arguments.loss or "ce"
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
    corpora = (scan_corpus(corpus, columns=arguments.columns) for corpus in arguments.corpora)
    return [entry for corpus in corpora for entry in corpus]


def _run_on_labels(arguments: Namespace, rows: list[tuple[str, Any]]) -> None:
    named = {str(row.get("id")) for _, row in rows if isinstance(row, dict)}
    needed = [entry for entry in _entries(arguments) if entry.id in named]
    clusters = [entry.load(arguments.language) for entry in track(needed, "reading")]
    labelled = read_labels(clusters, rows)
    model, held_out = fit_reader(labelled, from_scratch=arguments.from_scratch)
    model.save(arguments.out)
    say(f"saved a reader model of {len(rows)} labels to {arguments.out}")
    if arguments.no_report:
        return
    print(f"{'F1 on clusters held out in turn':34}{'labels':>8}{'learnt':>8}{'rule':>8}")
    for name, truth, learnt, rule in comparisons(labelled, held_out):
        by_rule = "" if rule is None else f"{Accuracy.of(truth, rule).f1:8.2f}"
        print(f"  {name:32}{truth.sum():8}{Accuracy.of(truth, learnt).f1:8.2f}{by_rule}")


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
