"""How often a sentence that is counted as support states the quoted sentence's claim.

support.jsonl has model-labelled pairs. A line names the inputs that are read together, and each of
its pairs gives both sentences by document and digest. Likely pairs were sampled more often than
others, so a pair's `weight` is the number of candidates that it stands for. The spot check was
drawn from pairs that are counted, so it says nothing of recall, and its weights are 0.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import scan_corpus
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, select
from relis_gym.reward_models.pairs.comparison import restatements
from relis_gym.reward_models.sentence_scorer.labels import digest as sentence_digest
from relis_gym.support.errors import RelisError
from relis_gym.support.journal import digest

LABELS = Path(__file__).with_name("support.jsonl")
_NOTE = (
    "Precision is the percentage of the counted pairs that are right. Recall is that of the right "
    "pairs which are counted, with each weighted by the number of candidates that it stands for."
)


def _cells(setup: Setup, seeds: range) -> list[Row]:
    """One cell, which is measured again on other corpora or labels."""
    if not setup.corpora:
        raise RelisError("this experiment needs each --corpus that its labelled pairs come from")
    return [{"data": digest(setup.limit, [LABELS, *map(Path, setup.corpora)])}]


def _run(setup: Setup, data: str) -> Iterator[Row]:
    """A row for each labelled pair whose sentences are found in the corpora."""
    entries = {entry.id: entry for corpus in setup.corpora for entry in scan_corpus(corpus)}
    lines = map(json.loads, LABELS.read_text("utf-8").splitlines())
    lines_here = [line for line in lines if entries.keys() >= set(line["inputs"])]
    if not lines_here:
        raise RelisError("no labelled pair comes from these corpora")
    for line in lines_here[: setup.limit]:
        inputs = [entries[name].load() for name in line["inputs"]]
        cluster = Cluster.from_documents(document for own in inputs for document in own.documents)
        place = {"cluster": line["inputs"][0], "split": "labelled", "part": line["part"]}
        yield from (place | row for row in _judged(cluster, line["pairs"]))


def _judged(cluster: Cluster, pairs: list[Row]) -> Iterator[Row]:
    backwards = reversed(list(enumerate(cluster.sentences)))
    numbers = {f"{s.document}{sentence_digest(s.text)}": index for index, s in backwards}
    for pair in pairs:
        quoted = numbers.get(pair["quoted"])
        other = numbers.get(pair["other"])
        if quoted is not None and other is not None:
            is_copy = cluster.first_copy[quoted] == cluster.first_copy[other]
            yield {
                "wording": "copied" if is_copy else "reworded",
                "counted": other in restatements(cluster, quoted),
                "right": pair["right"],
                "weight": pair["weight"],
            }


def _report(rows: list[Row], out: Path) -> list[Table]:
    """Precision and recall on each part, in all and by wording."""
    body = []
    for part in sorted(distinct(rows, "part")):
        own = select(rows, part=part)
        body.append([part, *_figures(own)])
        if len(wordings := sorted(distinct(own, "wording"))) > 1:
            body += [[f"{part}, {name}", *_figures(select(own, wording=name))] for name in wordings]
    header = ["Pairs", "Labelled", "Counted", "Right", "Precision", "Recall"]
    return [Table("Support in prose", header, body, _NOTE)]


def _figures(rows: list[Row]) -> list[str]:
    counted = select(rows, counted=True)
    found = select(counted, right=True)
    wanted = select(rows, right=True)
    precision = _percent(len(found), len(counted))
    recall = _percent(sum(row["weight"] for row in found), sum(row["weight"] for row in wanted))
    return [str(len(rows)), str(len(counted)), str(len(found)), precision, recall]


def _percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.1f}" if whole else "-"


SUPPORT = Experiment(
    _cells,
    _run,
    _report,
    seeds=1,
    needs_data=False,  # it reads its corpora itself
)
