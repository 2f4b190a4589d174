"""A saved policy gives its summary again, however its text is split or read by then."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from relis_gym import Cluster, RelisError, summarize
from relis_gym.agents import load_agent, make_agent
from relis_gym.envs import Task
from tests.helpers import write_corpus
from tests.mdp.chained import with_context

STORED = Path(__file__).parents[1] / "stored"
POLICIES = STORED / "policies"
EXPECTED = json.loads((POLICIES / "expected.json").read_text())
LICENCE = (POLICIES / "fictional-licence.txt").read_text()

pytestmark = pytest.mark.filterwarnings("ignore:the rules have changed")


def cut_at_commas(cluster):
    """The same documents, as another splitter might cut them."""
    clauses = [
        replace(s, text=part[0], start=s.start + part.start(), end=s.start + part.end())
        for s in cluster.sentences
        for part in re.finditer(r"\S.*?(?:,(?= )|$)", s.text)
    ]
    return replace(cluster, sentences=tuple(clauses))


def words_of(texts):
    """Less the numbers of clauses, which one splitter keeps and another leaves out."""
    return set(re.findall(r"[A-Za-z]{3,}", " ".join(texts)))


def texts_of(cluster, summary):
    return [cluster.sentences[index].text for index in summary]


@pytest.mark.parametrize("file", [name for name in EXPECTED if not name.startswith("1")])
@pytest.mark.parametrize("split", [lambda cluster: cluster, cut_at_commas])
def test_policies_survive_another_splitter(file, split):
    reward, readable, summary = EXPECTED[file].values()
    cluster = split(Cluster.from_texts(LICENCE))
    task = Task.create(cluster, reward, readable=readable, words=60)
    assert cluster.text(load_agent(POLICIES / file).predict(task)) == " ".join(summary)


@pytest.mark.parametrize("file", [name for name in EXPECTED if name.startswith("1")])
def test_version_1_split_numbered_clauses_otherwise(file, recwarn):
    reward, readable, summary = EXPECTED[file].values()
    cluster = Cluster.from_texts(LICENCE)
    task = Task.create(cluster, reward, readable=readable, words=60)
    found = texts_of(cluster, load_agent(POLICIES / file).predict(task))
    assert found
    for sentence in found:
        assert any(old in sentence or sentence in old for old in summary if words_of([old]))
    says_so = any("is left out" in str(warning.message) for warning in recwarn)
    assert says_so or words_of(summary) <= words_of(found)


def test_version_1_gains_no_sentence_that_is_readable_only_now(example):
    agent = load_agent(POLICIES / "1-example-replay-td-readable.npz")
    assert agent.predict(Task.create(example, "concepts-v1", readable=True)) == [0, 43, 22, 12]


@pytest.mark.parametrize("file", [name for name in EXPECTED if re.match("[23].*-td-.*read", name)])
def test_policies_survive_other_rules_and_say_what_those_bar(file):
    reward, _, summary = EXPECTED[file].values()
    cluster = Cluster.from_texts(LICENCE)
    chosen = [[s.text for s in cluster.sentences].index(text) for text in summary]
    stricter = with_context(cluster, [3, 8, 9], ineligible=chosen[:1])
    task = Task.create(stricter, reward, readable=True, words=60)
    with pytest.warns(UserWarning, match=f"rules have changed.*sentence {chosen[0]}"):
        assert load_agent(POLICIES / file).predict(task) == chosen


def test_a_migrated_policy_is_saved_in_the_present_format(tmp_path):
    file = "2-licence-td-concepts-v2-readable.npz"
    task = Task.create(Cluster.from_texts(LICENCE), "concepts-v2", readable=True, words=60)
    agent = load_agent(POLICIES / file)
    summary = agent.predict(task)
    agent.save(tmp_path / "policy")
    header = np.load(tmp_path / "policy")["header"].item()
    assert json.loads(header)["earlier"] is None
    assert "licence" not in header  # it quotes nothing
    assert load_agent(tmp_path / "policy").predict(task) == summary


def test_an_earlier_policy_keeps_its_summary_under_another_reward():
    file, cluster = "2-licence-td-concepts-v2-readable.npz", Cluster.from_texts(LICENCE)
    with pytest.warns(UserWarning, match=r"another reward \(concepts-v2\)"):
        found = load_agent(POLICIES / file).predict(
            Task.create(cluster, "icsi", readable=True, words=60)
        )
    assert texts_of(cluster, found) == EXPECTED[file]["summary"]


@pytest.mark.parametrize("file", EXPECTED)
def test_no_policy_takes_another_task(file, tiny):
    reward, readable, _ = EXPECTED[file].values()
    licence, asked = Cluster.from_texts(LICENCE), {"readable": readable, "words": 60}
    for cluster, change in (
        (tiny, {}),
        (licence, {"words": 70}),
        (licence, {"readable": not readable}),
    ):
        with pytest.raises(RelisError, match="another cluster, budget"):
            load_agent(POLICIES / file).predict(Task.create(cluster, reward, **asked | change))


def test_a_policy_survives_a_reader_that_adds_a_line():
    file = "3-licence-td-concepts-v2-readable.npz"
    cluster = Cluster.from_texts(f"Printed for the Harbour Trust, page 1.\n\n{LICENCE}")
    task = Task.create(cluster, "concepts-v2", readable=True, words=60)
    with pytest.warns(UserWarning, match="read a little differently"):
        found = load_agent(POLICIES / file).predict(task)
    assert texts_of(cluster, found) == EXPECTED[file]["summary"]


def test_a_policy_names_its_encoder(tiny, tmp_path):
    class Lengths:
        def encode(self, texts):
            return [[len(text), 1] for text in texts]

    make_agent("td").fit(Task.create(tiny, "icsi", encoder="words")).save(tmp_path / "policy")
    with pytest.warns(UserWarning, match="encoder words, not Lengths"):
        load_agent(tmp_path / "policy").predict(Task.create(tiny, "icsi", encoder=Lengths()))


def test_a_saved_policy_is_an_agent_that_is_not_fitted_again(tiny, example, tmp_path):
    task, path = Task.create(tiny, "icsi", words=50), tmp_path / "policy.npz"
    poor = make_agent("tabular-td", episodes=1, seed=3).fit(task)
    poor.save(path)
    options = {"reward": "icsi", "agent": str(path), "words": 50, "readable": False}
    assert set(summarize(tiny, **options).indices) == set(poor.predict(task))
    with pytest.raises(RelisError, match="another cluster"):
        summarize(example, **options)


def test_a_cross_input_policy_is_an_agent_of_batch(relis, tmp_path):
    pytest.importorskip("sb3_contrib")
    policy, corpus = STORED / "release-0.1" / "policy-cross-input.npz", tmp_path / "corpus.jsonl"
    write_corpus(corpus, 2)
    relis(
        "batch", corpus, "--agent", policy, "--reward", "js", "--jobs", 1, "--out", tmp_path / "o"
    )
    rows = list(map(json.loads, (tmp_path / "o").read_text().splitlines()))
    assert [bool(row["summary"]) for row in rows] == [True, True]


@pytest.mark.parametrize(
    ("file", "edit"),
    [
        ("1-licence-exact-icsi", {"summary": np.array([10**8])}),
        ("1-licence-exact-icsi", {"summary": np.arange(20)}),
        ("1-licence-exact-icsi", {"summary": np.array([0.5])}),
        ("2-licence-td-concepts-v2-readable", {"sentences": np.full(9, 10**8)}),
        ("2-licence-td-concepts-v2-readable", {"by_budget": np.zeros(3)}),
        ("2-licence-td-concepts-v2-readable", {"by_sentence": np.array(["a"] * 9)}),
        ("2-licence-td-concepts-v2-readable", {"best_episode": [-5]}),
        ("2-licence-td-concepts-v2-readable", {"fingerprint": None}),
        (
            "2-licence-td-js-readable",
            {"reward": {"name": "", "summaries": [[99]], "utilities": [0]}},
        ),
        ("3-licence-td-concepts-v2-readable", {"agent": "os:getcwd"}),
        ("3-licence-td-concepts-v2-readable", {"record": {"summary": [[1]]}}),
    ],
)
def test_an_edited_policy_is_refused(tmp_path, file, edit):
    reward, readable, _ = EXPECTED[f"{file}.npz"].values()
    arrays = dict(np.load(POLICIES / f"{file}.npz"))
    header = json.loads(arrays["header"].item())
    (arrays if edit.keys() <= arrays.keys() else header).update(edit)
    np.savez(tmp_path / "policy.npz", **arrays | {"header": np.array(json.dumps(header))})
    task = Task.create(Cluster.from_texts(LICENCE), reward, readable=readable, words=60)
    with pytest.raises(RelisError):
        load_agent(tmp_path / "policy.npz").predict(task)
