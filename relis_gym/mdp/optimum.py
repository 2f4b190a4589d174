"""The best summary under a coverage reward, by HiGHS."""

import ctypes
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from threading import Lock, Thread

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import Rules
from relis_gym.meaning.repeats import has_edges
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError

_STDOUT_LOCK = Lock()


@contextmanager
def _silenced_stdout() -> Iterator[None]:
    """HiGHS sometimes prints a debugging line from C, which would land in the middle of JSON."""
    with _STDOUT_LOCK, open(os.devnull, "wb") as sink:  # noqa: PTH123
        saved = os.dup(1)
        os.dup2(sink.fileno(), 1)
        try:
            yield
        finally:
            ctypes.CDLL(None if os.name == "posix" else "ucrtbase").fflush(None)
            os.dup2(saved, 1)
            os.close(saved)


def _interruptibly(solve: Callable[[], OptimizeResult]) -> OptimizeResult:
    """Python handles Ctrl-C only between calls into C, so the solver gets a thread of its own.

    SciPy cannot cancel it: once abandoned, it ends at its time limit or with the process.
    """
    outcome: Future[OptimizeResult] = Future()

    def run() -> None:
        try:
            outcome.set_result(solve())
        except Exception as error:
            outcome.set_exception(error)

    solver = Thread(target=run, daemon=True)
    solver.start()
    while solver.is_alive():
        solver.join(0.1)  # on Windows, a wait without a limit is deaf to Ctrl-C too
    return outcome.result()


def _clashing_pairs(rules: Rules) -> Ints:
    everyone = np.arange(len(rules.cost) if has_edges(rules.conflicts) else 0)
    pairs = [
        (a, b)
        for a in everyone
        for b in np.flatnonzero(rules.clash_table(np.array([a]), everyone[:a]))
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def optimum(rules: Rules, reward: Coverage, seconds: float) -> tuple[list[int], float]:
    """The best summary found in the time, and a proven upper bound on any summary's value."""
    added, bound = _best_addition(rules.after_kept(), reward.after(rules.kept), seconds)
    return rules.arranged(rules.completed(added)), bound + reward.score_one(rules.kept.tolist())


def _best_addition(rules: Rules, reward: Coverage, seconds: float) -> tuple[tuple[int, ...], float]:
    """With x[s] = 1 for a chosen sentence, and z[g, k] = 1 if the summary holds gram g k times:

        maximise   sum of gain(g, k) z[g, k], less the reward's costs of the chosen sentences
        such that  sum over k of z[g, k] <= sum over s of count(g, s) x[s]   for each gram
                   sum of cost(s) x[s] <= budget,  and  x[a] + x[b] <= 1 if a and b clash
                   x[s] <= x[s - 1] if s depends on the sentence before it

    Gains never rise with k, so z fills in order and need not be declared whole.
    """
    sentences = rules.usable
    if not len(sentences):
        return (), 0.0
    rules = rules.restricted(sentences)
    reward = reward.restricted(sentences)
    unit = max(abs(reward.gains_after([])).max(), 1e-300) / 100  # HiGHS's tolerances are absolute
    # A gram of one sentence alone is part of that sentence's price, which shrinks the program.
    reward, own = reward.shared_part()
    n = len(sentences)
    n_grams = len(reward.depth)
    bags = reward.bags
    cells = np.flatnonzero(reward.gains)
    uses = sparse.csr_array((bags.uses, bags.item, bags.start), (n, n_grams)).T
    earned = sparse.eye_array(n_grams, format="csr")[:, reward.cell_gram[cells]]

    clashing = _clashing_pairs(rules)
    dependent = np.flatnonzero(rules.needs)
    identity = sparse.eye_array(n, format="csr")
    matrix = sparse.block_array(
        [
            [-uses, earned],
            [sparse.csr_array(rules.cost[None]), None],
            [identity[clashing[:, 0]] + identity[clashing[:, 1]], None],
            [identity[dependent] - identity[dependent - 1], None],
        ]
    )
    ceiling = np.repeat([0, rules.budget, 1, 0], [n_grams, 1, len(clashing), len(dependent)])
    solve = partial(
        milp,
        -np.concatenate([own, reward.gains[cells]]) / unit,
        constraints=LinearConstraint(matrix, ub=ceiling),
        integrality=np.arange(n + len(cells)) < n,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    with _silenced_stdout():
        result = _interruptibly(solve)
    if result.x is None:
        raise RelisError(f"the integer program found no summary in {seconds:g} s: {result.message}")
    return tuple(sentences[result.x[:n] > 0.5].tolist()), -result.mip_dual_bound * unit
