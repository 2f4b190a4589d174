"""What a person waits for after changing the request, once a large folder is loaded."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, select
from relis_gym.pages.app import create_app, secret_digest
from relis_gym.pages.folder import Folder
from relis_gym.pages.rendering import key
from relis_gym.pages.workspace import Workspace
from relis_gym.summarizing.summarize import summarize

ALONE = True
SHIPPED = ("default",)
NEEDS_DATA = False
SENTENCES = 20_000

Steps = dict[str, Callable[[], object]]  # in order; each is compared with the first


def _changes(cluster: Cluster) -> tuple[str, int]:
    """A query and a sentence to keep, both from the middle of the documents."""
    middle = len(cluster.sentences) // 2
    return " ".join(cluster.sentences[middle - 1].text.split()[:5]), middle


def _by_function(cluster: Cluster) -> Steps:
    query, kept = _changes(cluster)
    return {
        "the first summary": lambda: summarize(cluster),
        "a new query": lambda: summarize(cluster, query=query),
        "a new length": lambda: summarize(cluster, query=query, words=150),
        "a kept sentence": lambda: summarize(cluster, query=query, words=150, keep=[kept]),
    }


def _on_page(cluster: Cluster) -> Steps:
    query, kept = _changes(cluster)
    workspace = Workspace(cluster, Request(readable=True))
    workspace.remember_address(0, secret_digest("page"))
    client = create_app(workspace, Folder(lambda: cluster)).test_client()

    def post(action: str, **form: object) -> None:
        before = workspace.choices
        client.post(f"/page/{action}", data=form, follow_redirects=True)
        assert workspace.choices != before, "a refused change would be timed as a quick one"

    return {
        "the first summary": lambda: client.get("/page/"),
        "a new query": lambda: post("ask", query=query, words=100),
        "a new length": lambda: post("ask", query=query, words=150),
        "a kept sentence": lambda: post("sentence", keep=key(cluster.sentences[kept].text)),
    }


JOBS = {"summarize": _by_function, "serve": _on_page}


def cells(setup: Setup, seeds: range) -> list[Row]:
    sentences = SENTENCES if setup.limit is None else 500 * setup.limit
    return [{"sentences": sentences, "seed": seed} for seed in seeds]


def run(setup: Setup, sentences: int, seed: int) -> Iterator[Row]:
    cluster = synthetic_cluster(sentences, seed=seed)
    for job, steps in JOBS.items():
        for step in steps(synthetic_cluster(300)).values():  # compiling and importing are not timed
            step()
        for name, step in steps(replace(cluster)).items():  # a copy that knows nothing yet
            start = time.process_time()
            step()
            yield {"job": job, "step": name, "seconds": time.process_time() - start}


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for job in JOBS:
        seconds = {
            step: median(row["seconds"] for row in select(rows, job=job, step=step))
            for step in distinct(select(rows, job=job), "step")
        }
        first = next(iter(seconds.values()))
        body += [[job, step, f"{s:.2f}", f"{s / first:.2f}"] for step, s in seconds.items()]
    title = f"Waiting on {rows[0]['sentences']:,} sentences"
    note = "Medians over seeds, on synthetic documents. Each ratio is to its job's first step."
    return [Table(title, ["Job", "Step", "CPU seconds", "Ratio"], body, note)]
