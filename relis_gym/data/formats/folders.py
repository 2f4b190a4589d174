"""A folder with one subfolder per cluster, in which `reference*` names the references."""

import re
from collections.abc import Iterator
from pathlib import Path

from relis_gym.data.entry import Entry
from relis_gym.data.formats import Location
from relis_gym.readers import is_visible, regular_files

_REFERENCE = re.compile(r"references?(?:[\W_\d].*)?", re.I)


def scan(location: Location) -> Iterator[Entry]:
    if not location.path.is_dir():
        return
    for folder in sorted(location.path.iterdir()):
        if not (folder.is_dir() and is_visible(folder.name)):
            continue
        documents: list[Path] = []
        references: list[Path] = []
        for file in regular_files(folder):
            is_reference = _REFERENCE.fullmatch(file.relative_to(folder).parts[0])
            (references if is_reference else documents).append(file)
        problem = None if documents else f"no documents in {folder}"
        yield Entry(folder.name, tuple(documents), tuple(references), problem=problem)
