"""What output that is passed on says about files: short names, and which ones are missing."""

import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.support.storage import PathLike


class Sharing(NamedTuple):
    folder: str  # names are relative to it, so that they give away nothing above it
    skipped: tuple[tuple[str, str], ...]  # each file's name, and why it could not be read

    @classmethod
    def of(cls, cluster: Cluster, paths: Iterable[PathLike] = ()) -> "Sharing":
        """The folder is the deepest that holds all the files, and all `paths` that were given."""
        files = {document.source for document in cluster.documents} - {"stdin"}
        files |= {source for source, _ in cluster.skipped}
        folders = {os.path.dirname(_absolute(file)) for file in files}  # noqa: PTH120
        folders |= {_absolute(path) for path in paths if os.path.isdir(path)}  # noqa: PTH112
        try:
            sharing = cls(os.path.commonpath(list(folders)), ())
        except ValueError:  # no files, or files on several drives
            sharing = cls("", ())
        skipped = [
            (sharing.name(source), reason.replace(source, sharing.name(source)))
            for source, reason in cluster.skipped
        ]
        return sharing._replace(skipped=tuple(skipped))

    def name(self, source: str) -> str:
        """A document's or a sentence's source, with forward slashes on every system."""
        path = PurePath(_absolute(source))
        if self.folder and path.is_relative_to(self.folder) and source.split("#")[0] != "stdin":
            return path.relative_to(self.folder).as_posix()
        return path.name


def _absolute(path: PathLike) -> str:
    """Links stay as they are: a linked file is known by the name that it has in the folder."""
    return os.path.abspath(path)  # noqa: PTH100
