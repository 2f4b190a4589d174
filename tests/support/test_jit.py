"""Each `run` imports the modules afresh, as a new process would, so only the disk remembers."""

import errno
import importlib
import shutil
import sys
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

from relis_gym.support import kernel_cache
from relis_gym.support.jit import announce_compilation
from tests.helpers import run_python

HEADER = """
import numpy as np
from collections import namedtuple
from relis_gym.support.jit import kernel, lean_kernel
"""
CALLER = """
import callee
from callee import Pair, TABLE, inner, UNITS
@kernel
def outer(pair): return UNITS + callee.TENS + TABLE[0] + inner() + pair.first
def main(): return outer(Pair(0, 10_000))
"""
CALLEE = """
UNITS, TENS, TABLE = 1, 10, np.array([100])
Pair = namedtuple("Pair", "first second")
@lean_kernel
def inner(): return 1000
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The kernel's result, and whether it had to be compiled."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text(HEADER + CALLER)

    def run(callee=CALLEE):
        (tmp_path / "callee.py").write_text(HEADER + callee)
        importlib.invalidate_caches()
        notices = []
        with announce_compilation(notices.append):
            caller = importlib.import_module("caller")
            result = caller.main()
        run.folder = Path(caller.outer.stats.cache_path)
        del sys.modules["caller"], sys.modules["callee"]
        return result, bool(notices)

    assert run() == (1111, True)
    return run


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("= 1,", "= 2,", 1112),
        (" 10,", " 20,", 1121),
        ("[100]", "[200]", 1211),
        ("1000", "2000", 2111),
        ("first second", "second first", 11111),
    ],
)
def test_a_change_in_another_file_is_noticed(run, old, new, result):
    assert run() == (1111, False)
    assert run(CALLEE.replace(old, new)) == (result, True)


def test_another_release_compiles_afresh(run, monkeypatch):
    monkeypatch.setattr(kernel_cache, "__version__", "99")
    assert run() == (1111, True)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_replaced(run, suffix):
    for damage in (
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[: len(data) // 2] + bytes(64) + data[len(data) // 2 + 64 :],
    ):
        (path,) = run.folder.glob(f"*.{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert run() == (1111, True)
        assert run() == (1111, False)


def test_a_full_disk_costs_only_time(run, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    # The new index then names the entry that the earlier constant left behind.
    next(run.folder.glob("*.nbi")).unlink()
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", refuse)
    changed = CALLEE.replace("= 1,", "= 2,")
    assert [run(changed), run(changed)] == [(1112, True)] * 2
    assert caplog.text.count("No space left on device") == 1


def test_a_cache_folder_may_vanish(run):
    shutil.rmtree(run.folder)
    assert [run(), run()] == [(1111, True), (1111, False)]


def test_a_kept_kernel_allocates_without_the_compiler_being_loaded(tmp_path):
    (tmp_path / "kept.py").write_text(f"{HEADER}@kernel\ndef ones(n): return np.ones(n)")
    code = "import kept, sys; print(kept.ones(3).sum(), 'numba.np.linalg' in sys.modules)"
    assert [run_python(code, cwd=tmp_path) for _ in range(2)] == ["3.0 True", "3.0 False"]
