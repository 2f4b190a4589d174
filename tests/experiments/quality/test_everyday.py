import pytest

from relis_gym import Cluster, brief, summarize
from tests.experiments.tables import number
from tests.helpers import ROOT, write_rows

FICTIONAL = ROOT / "tests" / "reward_models" / "sentence_scorer" / "fictional"
# For each file, the words by which its labelled sentences are found.
LABELS = {
    "allotments.md": {
        "summary": ["replace the standpipe", "full plot", "half plot"],
        "also": ["Mats will book", "Bel will write", "has leaked"],
        "decisions": ["replace the standpipe", "full plot", "half plot"],
        "actions": ["Mats will book", "Bel will write"],
        "open": ["charge for compost"],
    },
    "outage.md": {
        "summary": ["expired certificate", "renewed automatically"],
        "also": ["4,000 customers", "will page", "No customer data"],
        "needs_context": ["It went to", "the other one"],
    },
}


@pytest.fixture
def labelled(tmp_path):
    rows = []
    for name, phrases in LABELS.items():
        texts = [sentence.text for sentence in Cluster.from_paths(FICTIONAL / name).sentences]
        labels = {
            key: [index for index, text in enumerate(texts) if any(p in text for p in listed)]
            for key, listed in phrases.items()
        }
        files = {name: (FICTIONAL / name).read_text("utf-8")}
        rows.append({"id": name, "files": files, "labels": labels})
    return "--corpus", write_rows(tmp_path / "labelled.jsonl", rows)


@pytest.mark.experiment("everyday")
def test_summaries_minutes_and_drafts_are_scored_by_their_labels(experiment, labelled, tmp_path):
    draft = {"id": "outage.md", "sentences": [0, 1], "faults": ["filler", None]}
    drafts = write_rows(tmp_path / "drafts.jsonl", [draft])
    table = experiment("everyday", "--judgements", drafts, data=labelled)
    covers = []
    for name, phrases in LABELS.items():
        text = summarize(Cluster.from_paths(FICTIONAL / name)).text
        covers.append(sum(p in text for p in phrases["summary"]) / len(phrases["summary"]))
    assert number(table["Default"][1]) == pytest.approx(50 * sum(covers), abs=0.06)
    assert number(table["Default"][0]) > number(table["Random"][0])
    decisions = brief(Cluster.from_paths(FICTIONAL / "allotments.md"), by="minutes")[0]
    right = sum(phrase in decisions.text for phrase in LABELS["allotments.md"]["decisions"])
    precision, recall = 100 * right / len(decisions.sentences), 100 * right / 3
    assert f"| Decisions | {precision:.1f} | {recall:.1f} |" in experiment.out
    assert "| The judge | 1.000 |" in experiment.out


@pytest.mark.experiment("judged-search")
def test_td_gains_at_least_what_its_controls_do(experiment, labelled):
    table = experiment("judged-search", "--evaluations", 30, data=labelled)
    gains = {agent: number(cells[0]) for agent, cells in table.items()}
    assert gains["td"] >= max(gains["local search"], gains["anneal"], 0)
    assert len(gains) == 5
