"""Run a function over many items: here, in other processes, or on a Dask cluster."""

import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

from relis_gym.support import extras
from relis_gym.support.errors import RelisError
from relis_gym.support.plugins import own_modules
from relis_gym.version import __version__

# Like `map`: it draws items as it needs them, and gives the results in their order.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_WAIT_SECONDS = 10
_TASKS_PER_THREAD = 8  # sent ahead: enough to keep workers busy behind a slow one


@contextmanager
def workers(jobs: int, scheduler: str | None = None) -> Iterator[Map]:
    """A `map` that runs here, in `jobs` processes, or on a Dask scheduler."""
    if scheduler:
        with _dask_client(scheduler) as client:
            yield _dask_map(client, scheduler)
    else:
        yield map if jobs == 1 else _process_map(jobs)


def pack(value: object, spec: str) -> bytes:
    """A pickle of what `spec` names, with the user's own code in it, for a worker that lacks it."""
    import cloudpickle

    modules = own_modules(spec)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise RelisError(f"cannot send {spec} to the workers: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _process_map(jobs: int) -> Map:
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs=jobs, return_as="generator")
    return lambda function, items: parallel(map(delayed(function), items))


@contextmanager
def _dask_client(address: str) -> Iterator[Any]:
    extras.require("dask", "--scheduler")
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we name the cause once
    try:
        client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RelisError(f"cannot reach the Dask scheduler at {address}") from error
    with client:
        try:
            _check_cluster(client, address)
            yield client
        except KilledWorker as error:
            raise RelisError("Dask workers kept dying; the same command resumes") from error
        except Exception as error:
            if isinstance(error, CommClosedError | CancelledError) or client.status != "running":
                raise RelisError(f"lost the Dask scheduler at {address}") from error
            raise


def _dask_map(client: Any, address: str) -> Map:
    def result(future: Any) -> Any:
        while True:
            with suppress(TimeoutError):
                return future.result(timeout=_WAIT_SECONDS)
            _check_cluster(client, address)  # the task may be long, or nobody left to run it

    def run(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        most = _TASKS_PER_THREAD * sum(client.nthreads().values())
        pending: deque[Any] = deque()
        for item in items:
            pending.append(client.submit(partial(function, item), key=f"relis-{uuid4().hex}"))
            if len(pending) > most:
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())

    return run


def _check_cluster(client: Any, address: str) -> None:
    """Dask waits for ever on a task that its scheduler or a worker cannot unpickle."""
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except TimeoutError:
        raise RelisError(f"the Dask scheduler at {address} has no workers") from None
    # A function of the standard library, since they may have none of ours.
    probe = resolve_name, "relis_gym:__version__"
    try:
        found = {f"the Dask scheduler at {address}": client.run_on_scheduler(*probe)}
    except (ImportError, AttributeError) as error:
        found = {f"the Dask scheduler at {address}": error}
    for worker, release in client.run(*probe, on_error="return").items():
        found[f"the Dask worker at {worker}"] = release
    for machine, release in found.items():
        if isinstance(release, BaseException):
            raise RelisError(f"{machine} cannot import relis-gym {__version__}: {release}")
        if release != __version__:
            raise RelisError(f"{machine} has relis-gym {release}, not this release, {__version__}")
