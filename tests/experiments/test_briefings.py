import pytest

from tests.grouping.texts import STORIES
from tests.helpers import write_rows


@pytest.mark.experiment("topics")
def test_topics_are_scored_against_the_clusters_that_were_mixed(experiment, tmp_path):
    ferry, orchard, chess = STORIES.values()
    corpora = {
        "plain": [ferry, orchard, chess],
        "mixed": [orchard + ferry, ferry + chess],
    }
    data = []
    for name, clusters in corpora.items():
        rows = [{"id": str(n), "documents": c, "references": c[:1]} for n, c in enumerate(clusters)]
        data += ["--corpus", write_rows(tmp_path / f"{name}.jsonl", rows)]
    mixture, ours, _, _ = experiment("topics", "--limit", 3, data=data)["mixed"]
    assert (mixture, ours) == ("as given", "1.000 ± 0.000 (100%)")
    assert len(experiment.lines) == 4


@pytest.mark.experiment("briefing")
def test_the_benchmark_briefs_the_rows_in_each_way(experiment):
    experiment("briefing", "--limit", 1, data=())
    groups = {job: int(count) for _, job, count, *_ in experiment.lines}
    assert groups.pop("by topic") > 1
    assert groups == {"one summary": 1, "by stars": 5, "by id": 100, "by document": 1}
