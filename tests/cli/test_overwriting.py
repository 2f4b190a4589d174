import os
import re
import shutil
from argparse import ArgumentParser
from importlib import import_module

import pytest

from relis_gym.cli import COMMANDS, build_parser, overwriting
from tests.helpers import FLOOD, ROOT

STORED = ROOT / "tests" / "stored"


@pytest.fixture
def files(tmp_path, corpus, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FLOOD, "folders/flood")
    for name in ("c.jsonl", "table1.jsonl", "s.jsonl", "mine.py", "folders/flood/reference.txt"):
        shutil.copy(corpus, name)
    (tmp_path / "empty.txt").touch()
    return tmp_path


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("train c.jsonl --out", "c.jsonl"),
        ("train c.jsonl folders --out", "folders/flood/reference.txt"),
        ("train c.jsonl --judgements s.jsonl --out", "s.jsonl"),
        ("train c.jsonl --judgements s.jsonl --features mine:features --out", "mine.py"),
        ("batch c.jsonl --out", "c.jsonl"),
        ("batch c.jsonl --known empty.txt --known s.jsonl --out", "empty.txt"),
        ("evaluate s.jsonl c.jsonl --per-cluster", "s.jsonl"),
        ("evaluate s.jsonl folders --per-cluster", "folders/flood/fictional-2-wall.txt"),
        ("tune folders --save", "folders/flood/fictional-2-wall.txt"),
        ("serve folders --save", "folders/flood/fictional-2-wall.txt"),
        ("tune --example --reward s.jsonl --save", "s.jsonl"),
    ],
)
def test_no_command_writes_over_its_input(relis, files, link, command, victim, linked):
    before = (files / victim).read_bytes()
    result = relis(*command.split(), link(files / victim) if linked else victim)
    assert result.failed_with("it is an input"), result.err
    assert (files / victim).read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_that_names_a_file_is_checked(command):
    parser = ArgumentParser()
    import_module(f"relis_gym.cli.{command}").add_arguments(parser)
    kinds = re.compile("FILE|FOLDER|PATH|CORPUS|SUMMARIES|MODULE")
    flags = {action.dest for action in parser._actions if kinds.search(action.metavar or "")}
    assert flags
    assert flags <= overwriting.CHECKED_FLAGS | {"duc", "to"}  # folders of files that we name


def test_an_experiment_does_not_write_over_its_corpus(relis, files):
    result = relis("experiment", "table1", "--corpus", "table1.jsonl", "--out", ".")
    assert result.failed_with("it is an input")


def test_outputs_may_lie_beside_the_inputs_but_not_in_a_cluster(relis, files):
    (files / "folders" / "answers.json").touch()
    overwriting.refuse_overwriting(
        build_parser().parse_args(["tune", "folders", "--save", "folders/answers.json"])
    )
    for _ in range(2):
        assert relis("batch", "folders", "--out", "folders/out.jsonl").status == 0
    assert relis("batch", "folders", "--out", "folders/flood/out").failed_with("become a document")


OTHER_KINDS = [
    "summaries-1.jsonl",
    "results-1.jsonl",
    "policy-2.npz",
    "judged-1.npz",
    "corpus.jsonl",
]


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("train c.jsonl --out", "judged-1.npz"),
        ("batch c.jsonl --out", "summaries-1.jsonl"),
        ("evaluate s.jsonl c.jsonl --per-cluster", None),
        ("tune folders --save", "preferences-1.json"),
        ("serve folders --save", "workspace-1.json"),
    ],
)
def test_no_command_writes_over_a_file_of_another_kind(relis, files, command, own):
    others = [(STORED / name).read_bytes() for name in OTHER_KINDS if name != own]
    for content in [b'Notes on {"format": "relis-scores"}', b"PK", *others]:
        (files / "victim").write_bytes(content)
        assert relis(*command.split(), "victim").failed_with("would be lost")
        assert (files / "victim").read_bytes() == content
    (files / "victim").write_bytes((STORED / own).read_bytes() if own else b"")
    overwriting.refuse_overwriting(build_parser().parse_args([*command.split(), "victim"]))


@pytest.mark.parametrize("scores", ["scores.csv", "scores.jsonl"])
def test_a_command_replaces_what_it_wrote_before(relis, files, scores):
    relis("batch", "c.jsonl", "--out", "ours.jsonl")
    for _ in range(2):
        assert relis("evaluate", "ours.jsonl", "c.jsonl", "--per-cluster", scores).status == 0
    if os.name == "posix":
        assert (files / "ours.jsonl").stat().st_mode & 0o777 == 0o600


def test_an_experiment_leaves_a_page_of_its_name_alone(relis, files):
    (files / "table2.md").write_text("My notes.")
    result = relis("experiment", "table2", "--corpus", "c.jsonl", "--out", ".")
    assert result.failed_with("would be lost")
