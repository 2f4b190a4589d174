"""Files read here while that is quick, and on every core once it proves slow."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from relis_gym.readers.files import Reading
from relis_gym.readers.kinds import has_own_readers
from relis_gym.support.errors import RelisError

Read = Callable[[Path, str], Reading]  # of a path, and the name that it is known by

_IMPORTING = 1.0  # seconds that the first file of a kind may spend on its reader's libraries
_ENOUGH_TO_JUDGE = 0.2  # seconds
_WORTH_SHARING = 3.0  # seconds of work ahead; each process takes about one to start
_MOST_PROCESSES = 8


def read_all(read: Read, files: Sequence[Path]) -> Iterator[Reading]:
    """In the order of `files`."""
    kinds: set[str] = set()
    spent, has_asked = 0.0, False
    for done, file in enumerate(files):
        is_slow = spent > _ENOUGH_TO_JUDGE and spent / done * (len(files) - done) > _WORTH_SHARING
        if is_slow and not has_asked:
            has_asked = True
            if (processes := _processes_for(files[done:])) > 1:
                yield from _in_processes(read, files[done:], processes)
                return
        started = time.perf_counter()
        reading = read(file, str(file))
        importing = 0 if file.suffix in kinds else _IMPORTING
        spent += max(0, time.perf_counter() - started - importing)
        kinds.add(file.suffix)
        yield reading


def _processes_for(files: Sequence[Path]) -> int:
    from multiprocessing import parent_process

    from joblib import cpu_count

    is_a_worker = parent_process() is not None  # then the cores are already shared out
    has_a_pipe = any(str(file) == "-" or file.is_relative_to("/dev") for file in files)
    if is_a_worker or has_a_pipe or has_own_readers():
        return 1
    return min(cpu_count(), len(files), _MOST_PROCESSES)


def _in_processes(read: Read, files: Sequence[Path], processes: int) -> Iterator[Reading]:
    """When a process dies, the next file is read alone, to tell whether it was the cause."""
    from concurrent.futures import BrokenExecutor

    done = 0
    is_suspect = False
    while done < len(files):
        try:
            for reading in _shared(read, files[done : done + 1 if is_suspect else None], processes):
                done += 1
                yield reading
        except BrokenExecutor:
            if is_suspect:
                error = RelisError("the process that read it died, perhaps for lack of memory")
                yield Reading([], [], [(str(files[done]), error)])
                done += 1
        is_suspect = not is_suspect


def _shared(read: Read, files: Sequence[Path], processes: int) -> Iterator[Reading]:
    """Loky's processes do not run the caller's script again, so it needs no main guard."""
    from joblib import Parallel, delayed

    # A process that is used again may stand in another working directory.
    tasks = (delayed(read)(file.absolute(), str(file)) for file in files)
    readings = Parallel(processes, backend="loky", return_as="generator")(tasks)
    try:
        for reading in readings:  # noqa: UP028, as `yield from` would close it outside the filter
            yield reading
    finally:
        with warnings.catch_warnings(action="ignore"):  # of the files left after an error
            readings.close()
