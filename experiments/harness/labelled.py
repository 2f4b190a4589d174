"""The labelled inputs of the experiments on the default reward, which need no references."""

from functools import lru_cache
from itertools import islice
from pathlib import Path

from relis_gym.data.corpus import scan_corpus
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row
from relis_gym.reward_models.provenance import warn_if_trained_on
from relis_gym.reward_models.relis.judgements import judgement_rows
from relis_gym.reward_models.sentence_scorer.labels import Labelled, read_labels
from relis_gym.reward_models.sentence_scorer.networks import SUMMARY
from relis_gym.support.errors import RelisError
from relis_gym.support.journal import digest


def data_of(setup: Setup) -> Row:
    """For a cell, so that it is measured again on other data."""
    if len(setup.corpora) != 1:
        raise RelisError("this experiment needs one --corpus, whose rows hold their labels")
    warn_if_trained_on("default", (own.cluster for own in labelled_inputs(setup)))
    return {"data": digest(setup.limit, map(Path, setup.corpora))}


@lru_cache(maxsize=1)
def labelled_inputs(setup: Setup) -> list[Labelled]:
    """The corpus, with any judged drafts of `--judgements`."""
    (corpus,) = setup.corpora
    clusters = [entry.load() for entry in islice(scan_corpus(corpus), setup.limit)]
    rows = list(islice(judgement_rows(corpus), setup.limit))
    ids = {cluster.id for cluster in clusters}
    if setup.judgements:
        rows += [row for row in judgement_rows(setup.judgements) if row[1].get("id") in ids]
    # An input that is cut otherwise today can lose all of its labelled summary.
    return [own for own in read_labels(clusters, rows) if (own.targets[:, SUMMARY] == 1).any()]
