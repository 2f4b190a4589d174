import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from relis_gym import synthetic_cluster

ROOT = Path(__file__).parent.parent
FLOOD = ROOT / "examples" / "flood"
ENV_ID = "relis/ExtractiveSumm-v0"
RELIS = [sys.executable, "-m", "relis_gym"]
TIMEOUT = 300  # seconds to wait for a process, which may have to compile on a busy machine

# Fictional, like every text in these tests.
STORY = [
    "The café at the harbour reopened on Friday after a “complete” refit.",
    "Repairs to the kitchen and the floor cost the owner €9,000 in total.",
    "Fishermen queued outside before dawn for the first pot of coffee.",
]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out.splitlines()[-1])

    def failed_with(self, cause):
        lines = [line for line in self.err.splitlines() if "compiling" not in line]
        return (
            self.status != 0 and not self.out and cause in lines[-1] and "Traceback" not in self.err
        )


def write_corpus(path, n, sentences=30):
    clusters = (synthetic_cluster(sentences, seed=seed) for seed in range(n))
    rows = (
        {"id": c.id, "documents": [d.text for d in c.documents], "references": c.references}
        for c in clusters
    )
    return write_rows(path, rows)


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def run_relis(*arguments):
    """`relis` as a process of its own, to its end."""
    command = [*RELIS, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    return Result(done.returncode, done.stdout, done.stderr)


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def run_python(code, **options):
    options.setdefault("timeout", TIMEOUT)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def running(*arguments):
    """`relis` as a process of its own, which is killed on the way out."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*RELIS, *map(str, arguments)], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def best_utility(task):
    return max(map(task.reward, task.all_summaries()))


def play(env, summary):
    """Every step's result for adding these sentences and terminating."""
    env.reset(seed=0)
    return [env.step(action) for action in [*(sentence + 1 for sentence in summary), 0]]


def as_stems(ngrams):
    """Each gram as a tuple of its stems."""
    stems = ngrams.stems
    pairs = list(zip(ngrams.first.tolist(), ngrams.last.tolist(), strict=True))
    return [*zip(stems, strict=True), *((stems[a], stems[b]) for a, b in pairs[len(stems) :])]
