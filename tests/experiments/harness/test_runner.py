import shutil
from dataclasses import replace

import pytest

from relis_gym import read_corpus
from relis_gym.experiments.harness import runner, setup
from relis_gym.experiments.harness.methods import CONCEPTS
from relis_gym.experiments.harness.setup import Learnt
from relis_gym.experiments.paper import tables
from relis_gym.reward_models import make_reward
from tests.experiments.tables import column
from tests.helpers import ROOT, read_rows, write_rows

MINE = """
from relis_gym.agents import Agent

def length(summary, cluster):
    return len(summary)

class Shortest(Agent):
    needs_fit = False

    def _predict(self, task):
        return task.rules.in_order(task.cluster.lengths.argsort())
"""


@pytest.fixture
def ran(monkeypatch):
    """The cells of Tables 1 and 3 that were run."""
    cells = []
    for name in ("TABLE1", "TABLE3"):
        experiment = getattr(tables, name)

        def run(setup, original=experiment.run, **cell):
            cells.append(cell.get("method", cell["split"]))
            return original(setup, **cell)

        monkeypatch.setattr(tables, name, replace(experiment, run=run))
    return cells


@pytest.fixture
def table_1(relis, corpus, tmp_path):
    return lambda *options, data=corpus: relis(
        "experiment", "table1", "--corpus", data, "--out", tmp_path, "--jobs=1", *options
    )


def test_an_interrupted_run_resumes_and_settings_do_not_mix(table_1, tmp_path, ran):
    whole, path = table_1().out, tmp_path / "table1.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    assert table_1().out == whole
    assert ran[3:] == ["fold 3"]
    assert table_1("--limit", 1).out != whole
    assert len(read_rows(path)) == 6


@pytest.mark.parametrize("change", [{"budget": 50}, {"query": "why?"}, {"known": ["Old news."]}])
def test_rows_are_measured_again_when_the_corpus_asks_for_more(
    table_1, corpus, tmp_path, ran, change
):
    path = shutil.copy(corpus, tmp_path / "corpus.jsonl")
    table_1(data=path)
    table_1(data=write_rows(path, [row | change for row in read_rows(corpus)]))
    assert len(ran) == 6


def test_other_code_measures_again_and_loses_nothing(table_1, tmp_path, ran, monkeypatch):
    table_1()
    before = (tmp_path / "table1.jsonl").read_bytes()
    monkeypatch.setattr(runner, "code_digest", lambda: "edited")
    assert "Measured by other code" in table_1("--reuse-stale").out
    assert len(ran) == 3
    result = table_1()
    assert "measured again" in result.err
    assert "other code" not in result.out
    assert len(ran) == 6
    assert (tmp_path / "table1.jsonl").read_bytes().startswith(before)


def test_rows_of_the_first_release_resume_on_request(table_1, tmp_path, ran):
    stored = ROOT / "tests" / "stored" / "results-1.jsonl"
    shutil.copy(stored, tmp_path / "table1.jsonl")
    assert "| fold 3 | 1 | 3 | 30 |" in table_1("--limit=1", "--reuse-stale").out
    assert not ran
    table_1("--limit=1")
    assert read_rows(tmp_path / "table1.jsonl")[:-3] == read_rows(stored)


def test_the_key_covers_code_and_shipped_models(monkeypatch):
    hashed = set()
    monkeypatch.setattr(setup, "digest", lambda _, files: hashed.update(f.resolve() for f in files))
    monkeypatch.setattr(setup, "library_digest", setup.library_digest.__wrapped__)
    setup.code_digest.__wrapped__()
    decisive = ["agents/base.py", "experiments/paper/tables.py", "relis_gym/text/sentences.py"]
    decisive += ["relis_gym/text/stop_words.toml", "reward_models/shipped/concepts-v1.npz"]
    assert {(ROOT / name).resolve() for name in decisive} <= hashed


def test_a_model_is_trained_again_for_other_code_data_or_seed(corpus, tmp_path, monkeypatch):
    trainings = []
    monkeypatch.setattr(
        setup, "train", lambda *_, **__: trainings.append(1) or make_reward("relis")
    )
    clusters = read_corpus(corpus)
    for training, seed in [(clusters, 0), (clusters, 0), (clusters, 1), (clusters[1:], 0)]:
        Learnt("features").trained_on(training, seed, tmp_path)
    assert len(trainings) == 3
    monkeypatch.setattr(setup, "library_digest", lambda: "edited")
    Learnt("features").trained_on(clusters, 0, tmp_path)
    assert len(trainings) == 4


def test_chosen_rows_are_run_alone_and_join_the_saved_ones(experiment, tmp_path, ran):
    assert list(experiment("table3", "--row", "lead", out=tmp_path)) == ["Lead"]
    assert list(experiment("table3", "--row", "REAPER", out=tmp_path)) == ["Lead", "REAPER"]
    assert ran == ["Lead", "REAPER"]


def test_own_agents_and_rewards_become_rows_with_p_values(experiment, plugin):
    module = plugin(MINE)
    agent, reward = f"{module}:Shortest", f"{module}:length"
    added = [agent, reward, f"{reward} + {agent}"]
    rows = [f"--row={row}" for row in (*added, "RELIS", CONCEPTS)]
    table = experiment("table3", "--agent", agent, "--reward", reward, *rows)
    assert list(table)[-3:] == added
    rouge1 = column(table)
    assert rouge1[agent] == pytest.approx(rouge1[added[2]], abs=0.01)
    assert rouge1[agent] < rouge1[CONCEPTS]
    assert 0 < float(table[agent][2].split(" / ")[0].lstrip("<")) < 1


def test_an_edited_module_or_model_has_its_own_row_measured_again(
    experiment, plugin, tmp_path, ran
):
    module = plugin(MINE)
    names = [f"{module}:length", "model.npz"]
    options = [f"--{flag}={name}" for flag in ("reward", "row") for name in names]

    def run():
        return experiment("table3", "--row=Lead", *options, out=tmp_path)

    make_reward("features-v1").save(tmp_path / "model.npz")
    assert run() == run()
    (tmp_path / f"{module}.py").write_text(MINE.replace("len(summary)", "sum(summary)"))
    run()
    make_reward("concepts-v1").save(tmp_path / "model.npz")
    run()
    assert ran == ["Lead", *names, *names]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["table1", "--agent", "td"], "table1 has no place for --agent; these do: table3"),
        (["april", "--reward", "js"], "april has no place for --reward"),
        (["table3", "--agent", "nobody"], "nobody"),
        (["table3", "--reward", "absent:reward"], "no module absent"),
        (["table3", "--row", "Leed"], "no row 'Leed'; its rows are 'Lead'"),
        (["theorem", "--row", "RELIS"], "takes no --row"),
        (["table3", "--categories", "absent.jsonl"], "no such file"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_work(relis, corpus, tmp_path, arguments, cause):
    result = relis("experiment", *arguments, "--corpus", corpus, "--out", tmp_path / "out")
    assert result.failed_with(cause)
    assert not (tmp_path / "out").exists()


def test_a_shipped_model_on_its_training_corpus_warns(relis, duc, tmp_path):
    command = ["experiment", "table3", "--duc", duc, "--limit=1", "--seeds=1", "--out", tmp_path]
    command += ["--reward=concepts-v1", "--row=concepts-v1"]
    assert "trained on" in relis(*command, "--test-year=2001").err
    assert "trained on" not in relis(*command, "--test-year=2004").err
