"""The wheel, and Numba's traps."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.helpers import ROOT, run_python

FOLDERS = ("agents", "experiments", "reward_models")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("relis_gym", *FOLDERS):
        shutil.copytree(
            ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True
    )
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_the_whole_package_and_nothing_beside_it(wheel):
    with zipfile.ZipFile(wheel) as archive:
        sizes = {
            e.filename: e.file_size for e in archive.infolist() if ".dist-info/" not in e.filename
        }
    expected = {
        os.path.relpath(f"{folder}/{name}", ROOT)
        for folder, _, names in os.walk(ROOT / "relis_gym", followlinks=True)
        for name in names
        if "__pycache__" not in folder
    }
    assert sizes.keys() == expected
    assert sizes["relis_gym/reward_models/shipped/concepts-v1.npz"] < 2_000_000


def test_the_wheel_summarises_where_no_cache_is_writable(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    # A file in a folder's place stops even root from writing there.
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    variables = {"HOME": str(wheel), "PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-m", "relis_gym", "summarize", "--example"]
    done = subprocess.run(command, env=variables, cwd=wheel.parent, capture_output=True, text=True)
    assert "Marrow Bridge" in done.stdout
    assert "compiling kernels; set NUMBA_CACHE_DIR" in done.stderr


def test_an_installed_copy_leaves_nothing_for_an_uninstall_to_miss(wheel, tmp_path):
    site, home = tmp_path / "site-packages", tmp_path / "home"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    command = [sys.executable, "-m", "relis_gym", "summarize", "--example"]
    variables = {"HOME": str(home), "PYTHONPATH": str(site)}
    first, second = (
        subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, check=True)
        for _ in range(2)
    )
    assert b"compiling" in first.stderr
    assert not second.stderr
    assert list(home.rglob("*.nbi"))
    assert not list(site.rglob("*.nbi"))


def test_the_cache_is_used_and_notices_a_changed_callee(tmp_path):
    header = "from relis_gym.support.jit import kernel\n"
    (tmp_path / "caller.py").write_text(
        f"{header}from callee import inner\n@kernel\ndef outer(): return inner()"
    )
    code = "import caller, relis_gym.support.jit as j\n"
    code += "with j.announce_compilation(print): print(caller.outer())"
    for value in (1, 22):
        (tmp_path / "callee.py").write_text(f"{header}@kernel\ndef inner(): return {value}")
        first, second = (run_python(code, cwd=tmp_path).splitlines() for _ in range(2))
        assert "compiling" in first[0]
        assert first[1:] == second == [str(value)]


def test_kernels_survive_threads_and_a_fork():
    code = """
import multiprocessing, concurrent.futures, relis_gym
def text(seed): return relis_gym.summarize(relis_gym.Cluster.example(), seed=seed).text
serial = list(map(text, range(4)))
with concurrent.futures.ThreadPoolExecutor(4) as threads:
    threaded = list(threads.map(text, range(4)))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(serial == threaded == pool.map(text, range(4)))
"""
    assert run_python(code, timeout=300) == "True"
