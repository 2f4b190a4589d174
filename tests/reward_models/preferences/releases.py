"""The same files as other releases might read them."""

import re
from dataclasses import replace

from relis_gym import Cluster
from relis_gym.text.document import Sentence
from tests.helpers import ROOT

STORED = ROOT / "tests" / "stored"


def _split_at(pattern):
    def split(cluster):
        sentences = [
            Sentence(" ".join(found[0].split()), document.source, *found.span(), number)
            for number, document in enumerate(cluster.documents)
            for found in re.finditer(pattern, document.text)
        ]
        return replace(cluster, sentences=tuple(sentences))

    return split


def _with_other_readers(cluster):
    def read(text):
        return "A heading\n\n" + re.sub(r"\b(the|of) ", "", text).replace(",", "")

    return Cluster.from_documents(
        replace(d, text=read(d.text), passages=()) for d in cluster.documents
    )


RELEASES = {
    "this one": lambda cluster: cluster,
    "clauses": _split_at(r"(?s)\w.*?(?:[.,;:](?=\s)|(?= and )|(?= The )|\n\n|\Z)"),
    "two sentences at a time": _split_at(r"(?s)\w.*?(?:\.\s.*?\.(?=\s)|\Z)"),
    "other readers": _with_other_readers,
}


def read_by(release):
    return RELEASES[release](Cluster.from_paths(STORED / "reread-documents"))


def says(sentences, stored):
    """Whether the sentences hold all the longer words of a stored one."""
    return all(word in " ".join(sentences) for word in re.findall("[a-z]{5,}", stored))
