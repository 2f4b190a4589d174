"""What both pages share. Templates escape everything, so that documents stay text."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relis_gym.data.cluster import Cluster
from relis_gym.text.display import printable

_CONTEXT = 20_000  # characters shown on each side of a sentence in a very long document


def _clean(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return value


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_clean,
    undefined=StrictUndefined,
    trim_blocks=True,
)


class Shown(NamedTuple):
    """A document in pieces, each with its sentence's index if it is highlighted."""

    source: str
    pieces: list[tuple[str, int | None]]


def shown_documents(cluster: Cluster, indices: Iterable[int]) -> Iterator[Shown]:
    """The documents that hold any of these sentences."""
    for number, group in groupby(sorted(set(indices)), lambda i: cluster.sentences[i].document):
        document, done = cluster.documents[number], 0
        pieces: list[tuple[str, int | None]] = []
        for index in group:
            sentence = cluster.sentences[index]
            pieces.append((_abridged(document.text[done : sentence.start]), None))
            pieces.append((document.text[sentence.start : sentence.end], index))
            done = sentence.end
        pieces.append((_abridged(document.text[done:].rstrip()), None))
        yield Shown(document.source if document.page_starts else document.source_at(0), pieces)


def _abridged(text: str) -> str:
    if len(text) <= 2 * _CONTEXT:
        return text
    left_out = f"\n\n[… {len(text) - 2 * _CONTEXT:,} characters left out …]\n\n"
    return text[:_CONTEXT] + left_out + text[-_CONTEXT:]


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)
