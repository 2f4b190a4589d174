import sys

import pytest

from tests.helpers import FLOOD, read_rows, run_relis

OWN_CODE = """
import os
from relis_gym.agents.baselines import GreedyAgent

class Mine(GreedyAgent): ...

def latest(summary, cluster):
    if cluster.id == "synthetic-4" and os.path.exists("fatal"):
        os._exit(9)
    return float(sum(summary))
"""


@pytest.fixture
def own(plugin):
    module = plugin(OWN_CODE)
    return "--reward", f"{module}:latest", "--agent", f"{module}:Mine"


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A cluster that was started in another folder, as if on another machine."""
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))
        cluster = distributed.LocalCluster(host="127.0.0.1", **options)
    with cluster:
        yield cluster


def test_own_code_runs_in_workers_and_a_killed_one_loses_nothing(relis, corpus, out, own):
    relis("batch", corpus, "--out", "serial.jsonl", *own)
    command = "batch", corpus, "--out", out, "--jobs", 2, *own
    out.with_name("fatal").touch()
    assert run_relis(*command).failed_with("a worker was killed")
    out.with_name("fatal").unlink()
    assert run_relis(*command).status == 0
    assert out.read_bytes() == out.with_name("serial.jsonl").read_bytes()


def test_dask_workers_need_no_shared_disk(relis, dask, out, own, tmp_path):
    for name in ("flood", "broken"):
        (tmp_path / "corpus" / name).mkdir(parents=True)
        (tmp_path / "corpus" / name / "reference.txt").write_text("The river flooded the town.")
        (tmp_path / "corpus" / name / "scan.pdf").write_text("no PDF")
    for file in FLOOD.iterdir():
        (tmp_path / "corpus" / "flood" / file.name).write_bytes(file.read_bytes())
    for flags in (own, ("--reward", "rouge")):
        relis("batch", "corpus", "--out", "serial.jsonl", *flags)
        relis("batch", "corpus", "--out", out, *flags, "--scheduler", dask.scheduler_address)
        broken, flood = read_rows(out)
        assert [broken, flood] == read_rows(tmp_path / "serial.jsonl")
        assert flood["summary"]
        assert "scan.pdf" in broken["error"]
        assert "scan.pdf" in flood["warnings"][0]
    assert dask.scheduler.n_tasks > 0


def test_a_worker_with_another_release_or_none_is_named(relis, dask, corpus, out):
    def downgrade():
        import relis_gym

        relis_gym.__version__ = "0.0.1"

    command = "batch", corpus, "--out", out, "--scheduler", dask.scheduler_address
    with dask.get_client() as client:
        client.run(downgrade)
        assert relis(*command).failed_with("has relis-gym 0.0.1")
        client.run(lambda: sys.modules.update(relis_gym=None))
        assert relis(*command).failed_with("cannot import relis-gym")
        client.restart()
    assert not out.exists()
