"""The files behind the page, which are read again when one comes, goes or changes."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from relis_gym.data.cluster import Cluster
from relis_gym.output.sharing import Sharing
from relis_gym.readers import visible_files
from relis_gym.support.errors import RelisError
from relis_gym.support.logs import collecting_warnings
from relis_gym.support.progress import progress
from relis_gym.support.storage import PathLike, real_path


class Folder:
    """`read` reads `paths`. The file `save` may lie among them, and is no document."""

    def __init__(
        self, read: Callable[[], Cluster], paths: Sequence[str] = (), save: PathLike | None = None
    ) -> None:
        self._read, self.paths, self._save = read, paths, save and real_path(save)
        self.version = self.version_on_disk()  # of the files as `cluster` has them
        self.problem: str | None = None  # why the files are shown as they were before a change
        self._load()

    @property
    def name(self) -> str:
        if len(self.paths) != 1 or self.paths[0] == "-":
            return "Your documents" if self.paths else "The example"
        return Path(self.paths[0]).resolve().name

    def version_on_disk(self) -> str:
        """A digest that changes when a file comes, goes or changes."""
        stamps = [] if "-" in self.paths else list(self._present_stamps())
        return hashlib.sha256(ascii(stamps).encode()).hexdigest()

    def refresh(self) -> None:
        version = self.version_on_disk()  # taken first, since an edit may come during the reading
        if version == self.version:
            return
        self.problem = None
        try:
            with progress("Reading the files"), collecting_warnings():
                self._load()
        except RelisError as error:
            self.problem = f"the files are shown as they were, since now {error}"
        self.version = version

    def _load(self) -> None:
        cluster = self._read()
        skipped = tuple(file for file in cluster.skipped if real_path(file[0]) != self._save)
        self.cluster = replace(cluster, skipped=skipped) if skipped != cluster.skipped else cluster
        self.sharing = Sharing.of(self.cluster, self.paths)

    def _present_stamps(self) -> Iterator[tuple[Path, int, int]]:
        for path in map(Path, self.paths):
            for file in visible_files(path) if path.is_dir() else [path]:
                with suppress(OSError):
                    if file.is_file() and not (self._save and real_path(file) == self._save):
                        status = file.stat()
                        yield file, status.st_size, status.st_mtime_ns
