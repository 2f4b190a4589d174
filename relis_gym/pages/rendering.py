"""What all pages share. Templates escape everything, so that documents stay text."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.counting import is_table
from relis_gym.output import wording
from relis_gym.output.sharing import Sharing
from relis_gym.pages.sources import shown_documents
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import Summary
from relis_gym.text.display import direction, displayable

_FRAGMENT = re.compile(r"[#&](message|page|row|sheet|slide|t)=([^&]*?)(?=&|$| \()")


def key(text: str) -> str:
    """What a form calls a text, which holds in another tab and after a restart."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=10).hexdigest()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(message: str) -> str:
    """A message of the terminal's, as a page would write it."""
    return f"{message[:1].upper()}{message[1:].rstrip('.')}."


def _in_words(place: re.Match[str]) -> str:
    """A source's `#page=3` as ", page 3"."""
    return f", {'at' if place[1] == 't' else place[1]} {unquote(place[2])}"


@lru_cache(maxsize=1)
def _places(sharing: Sharing) -> Callable[[str], str]:
    """What to call each source. It is remembered, since every page lists every file."""
    return cache(lambda source: _FRAGMENT.sub(_in_words, sharing.name(source)))


def _clean(value: Any) -> Any:
    return displayable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_clean,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(key=key, counted=counted, sentence=sentence, direction=direction)
_TEMPLATES.globals.update(wording=wording)


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)


def sources_context(cluster: Cluster, sharing: Sharing, indices: Iterable[int]) -> dict[str, Any]:
    """What a template needs to show these sentences, and their documents beside them."""
    return {
        "cluster": cluster,
        "documents": list(shown_documents(cluster, indices)),
        "unit": "row" if is_table(cluster) else "document",
        "skipped": sharing.skipped,
        "place": _places(sharing),
    }


def result_context(result: Summary | Sequence[Group], sharing: Sharing) -> dict[str, Any]:
    """`sources_context`, and either the `summary` or the `briefing`."""
    summary, briefing = (result, None) if isinstance(result, Summary) else (None, result)
    parts: Sequence[Summary | Group] = [result] if isinstance(result, Summary) else result
    indices = [index for part in parts for index in part.indices]
    context = {"summary": summary, "briefing": briefing, "words": sum(part.words for part in parts)}
    return context | sources_context(parts[0].cluster, sharing, indices)
