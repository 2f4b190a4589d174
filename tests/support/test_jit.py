"""Each `run` imports the modules afresh, as a new process would, so only the disk remembers."""

import errno
import importlib
import shutil
import sys
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

from relis_gym.support import jit
from relis_gym.support.jit import announce_compilation

HEADER = """
import numpy as np
from collections import namedtuple
from relis_gym.support.jit import kernel, lean_kernel
"""
CALLER = """
import callee
from callee import Pair, TABLE, inner, UNITS
@kernel
def outer(pair: Pair): return UNITS + callee.TENS + TABLE[0] + inner() + pair.first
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
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text(HEADER + CALLER)

    def run(callee=CALLEE):
        (tmp_path / "callee.py").write_text(HEADER + callee)
        importlib.invalidate_caches()
        jit._source_of.cache_clear()
        notices = []
        with announce_compilation(notices.append):
            caller = importlib.import_module("caller")
            result = caller.main()
        if folder := caller.outer.compiled.dispatcher.stats.cache_path:
            run.folder = Path(folder)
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


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_replaced(run, suffix):
    for kept in (0, 0.5):
        (path,) = run.folder.glob(f"*.{suffix}")
        data = path.read_bytes()
        path.write_bytes(data[: int(kept * len(data))])
        assert [run(), run(), run()] == [(1111, True), (1111, True), (1111, False)]


def test_a_full_disk_costs_only_time(run, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_save_data", refuse)
    changed = CALLEE.replace("= 1,", "= 2,")
    assert [run(changed), run(changed)] == [(1112, True)] * 2
    assert "No space left on device" in caplog.text


def test_a_cache_folder_may_vanish(run):
    shutil.rmtree(run.folder)
    assert [run(), run()] == [(1111, True), (1111, False)]
