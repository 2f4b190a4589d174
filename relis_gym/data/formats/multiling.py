"""MultiLing 2011: `M0031.french` is a document of topic M003, and `french/M003.A.250` a summary."""

import re
from collections import defaultdict
from collections.abc import Iterator

from relis_gym.data.entry import Entry
from relis_gym.data.formats import Location

_DOCUMENT = re.compile(r"(M\d{3})\d\.([A-Za-z]+)")
_REFERENCE = re.compile(r"(M\d{3})\.[A-Z]\.250")


def scan(location: Location) -> Iterator[Entry]:
    documents, references = defaultdict(list), defaultdict(list)
    for file in location.files:
        if found := _DOCUMENT.fullmatch(file.name):
            topic, language = found.groups()
            documents[f"{language.lower()}-{topic}"].append(file)
        elif found := _REFERENCE.fullmatch(file.name):
            references[f"{file.parent.name.lower()}-{found[1]}"].append(file)
    for name in sorted(documents.keys() & references.keys()):
        yield Entry(name, tuple(documents[name]), tuple(references[name]))
