"""The flaws of a summary that can be counted, with and without the rules of eligibility."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, select
from relis_gym.meaning.repeats import content_stems, retells
from relis_gym.summarizing.summarize import summarize
from relis_gym.summarizing.summary import Summary
from relis_gym.text.readability import has_dangling_start, is_fragment
from relis_gym.text.sentences import has_open_quotation


def flaws(summary: Summary) -> dict[str, bool]:
    texts = [sentence.text for sentence in summary.sentences]
    cluster = summary.cluster
    stems = content_stems(cluster.ngrams)
    return {
        "Fragment": any(is_fragment(text, len(text.split()), 3) for text in texts),
        "Open quotation": any(map(has_open_quotation, texts)),
        "Dangling first word": any(
            has_dangling_start(text, cluster.language) and index - 1 not in summary.indices
            for index, text in zip(summary.indices, texts, strict=True)
        ),
        "Retold sentence": any(
            retells(stems.start, stems.item, *pair) for pair in combinations(summary.indices, 2)
        ),
        "Sentence under 10 words": any(len(text.split()) < 10 for text in texts),
        "Opens on no document's lead": bool(cluster.positions[summary.indices[0]] > 1),
    }


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"split": s, "readable": r, "seed": seed}
        for r in (True, False)
        for s in setup.tested
        for seed in seeds
    ]


def run(setup: Setup, split: str, readable: bool, seed: int) -> Iterator[Row]:
    reward = setup.model("concepts", split, seed)
    for cluster in setup.splits[split]:
        found = flaws(summarize(cluster, reward=reward, readable=readable, seed=seed))
        yield from (
            {"cluster": cluster.id, "flaw": flaw, "found": has} for flaw, has in found.items()
        )


def report(rows: list[Row], out: Path) -> list[Table]:
    body = [
        [
            flaw,
            *(f"{mean(select(rows, flaw=flaw, readable=r), 'found'):.1%}" for r in (True, False)),
        ]
        for flaw in distinct(rows, "flaw")
    ]
    note = "The first four are counted by the default's own rules, and miss what those miss."
    return [Table("Summaries with a flaw", ["Flaw", "Default", "--all-sentences"], body, note)]


READABILITY = Experiment(cells, run, report, seeds=1)
