import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from joblib import cpu_count

from relis_gym import Cluster, readers
from relis_gym.readers import READERS
from relis_gym.readers.files import Reading
from relis_gym.support.progress import watching
from tests.helpers import FLOOD, RELIS, TIMEOUT
from tests.readers.helpers import MILL, zipped

SUFFIXES = {"text": ".txt", "markdown": ".md", "json": ".json", "csv": ".csv"}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FLOOD, tmp_path / "flood")


@pytest.mark.parametrize("options", [(), ("--by", "document"), ("--words", 30)])
@pytest.mark.parametrize("form", SUFFIXES)
def test_our_own_summaries_are_no_sources(folder, relis, form, options):
    before = Cluster.from_paths(folder)
    summary = relis("summarize", folder, "--format", form, *options).out
    (folder / f"summary{SUFFIXES[form]}").write_text(summary, "utf-8")
    (folder / "from-powershell").write_bytes(summary.replace("\n", "\r\n").encode("utf-16"))
    after = Cluster.from_paths(folder, strict=True)
    assert (after.documents, after.skipped) == (before.documents, ())


def test_a_summary_is_read_when_asked_for_or_quoted(folder, relis):
    summary = relis("summarize", folder, "--words", 30).out
    for name in ("a.txt", "b.txt"):
        (folder.parent / name).write_text(summary, "utf-8")
    assert Cluster.from_paths(folder.parent / "a.txt").sentences
    known = [part for name in "ab" for part in ("--known", folder.parent / f"{name}.txt")]
    assert summary.split(" [1]")[0] not in relis("summarize", folder, *known).out
    (folder / "report.txt").write_text("\n".join([*MILL * 3, summary]), "utf-8")
    assert len(Cluster.from_paths(folder).documents) == 6


def test_the_file_that_the_shell_redirects_to_is_left_out(folder):
    with (folder / "summary.md").open("w") as file:
        command = [*RELIS, "summarize", folder, "--strict", "--format", "markdown"]
        subprocess.run(command, stdout=file, stderr=file, check=True, timeout=TIMEOUT)
    assert "summary.md" not in (folder / "summary.md").read_text("utf-8")


def test_progress_is_reported(folder):
    reports = []
    with watching(reports.append):
        Cluster.from_paths(folder)
    assert reports[:7] == [*(("reading", done, 5) for done in range(6)), None]


@pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")
def test_processes_read_the_same_for_a_script_without_a_main_guard(folder):
    (folder / "z.doc").write_text("x")
    script = folder.parent / "script.py"
    script.write_text("""
import multiprocessing
from relis_gym import Cluster
from relis_gym import readers

alone = Cluster.from_paths("flood")
print(len(multiprocessing.active_children()))
readers._IMPORTING = readers._ENOUGH_TO_JUDGE = readers._WORTH_SHARING = 0
shared = Cluster.from_paths("flood")
print(len(multiprocessing.active_children()) > 1, len(shared.skipped))
print((shared.documents, shared.skipped) == (alone.documents, alone.skipped))
""")
    out = subprocess.check_output([sys.executable, script], cwd=folder.parent, timeout=TIMEOUT)
    assert out.split() == [b"0", b"True", b"1", b"True"]


@pytest.mark.parametrize(("fault", "cause"), [(KeyError, "KeyError"), (MemoryError, "memory")])
def test_a_reader_that_fails_stops_no_folder_or_archive(folder, monkeypatch, fault, cause):
    def fail(source):
        raise fault

    monkeypatch.setitem(READERS, ".bad", fail)
    (folder / "a.bad").write_text("x")
    (folder / "a.zip").write_bytes(zipped({"a.bad": "x", "b.txt": MILL[0]}))
    cluster = Cluster.from_paths(folder)
    assert len(cluster.documents) == 6
    assert [cause in reason for _, reason in cluster.skipped] == [True, True]


def test_a_file_that_kills_its_process_is_named():
    tester = os.getpid()

    def read(path, name):
        if name == "b" and os.getpid() != tester:
            os._exit(1)
        return Reading([], [name], [])

    readings = list(readers._in_processes(read, list(map(Path, "abc")), 2))
    assert [reading.warnings for reading in readings] == [["a"], [], ["c"]]
    assert readings[1].skipped[0][0] == "b"
