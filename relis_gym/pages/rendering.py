"""What all pages share. Templates escape everything, so that documents stay text."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.counting import is_table
from relis_gym.output import wording
from relis_gym.output.sharing import Sharing
from relis_gym.pages.chart import chart_of, columns_of
from relis_gym.pages.sources import neighbours, shown_documents
from relis_gym.summarizing.summary import ScoredSentence, Summary
from relis_gym.text.direction import QUOTATION, RIGHT_TO_LEFT_RUN, direction
from relis_gym.text.display import displayable

_FRAGMENT = re.compile(
    r"[#&](attachment|file|message|page|row|section|sheet|slide|t)=([^&]*?)(?=&|$| \()"
)
_SUPPORTERS_SHOWN = 8


class InWords(Sharing):
    """Cites as the page does: `report.pdf, page 3`."""

    @lru_cache(maxsize=2**17)  # noqa: B019, since every page lists every file
    def name(self, source: str) -> str:
        return _FRAGMENT.sub(_in_words, super().name(source))


def _in_words(place: re.Match[str]) -> str:
    return f", {'at' if place[1] == 't' else place[1]} {unquote(place[2])}"


def key(text: str) -> str:
    """What a form calls a text, which holds in another tab and after a restart."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=10).hexdigest()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(message: str) -> str:
    """A message of the terminal's, as a page would write it."""
    return f"{message[:1].upper()}{message[1:].rstrip('.')}."


def label(text: str) -> Markup:
    """Our own words with names among them, of which each keeps its direction to itself."""
    return _isolating(RIGHT_TO_LEFT_RUN, text)


def prose(text: str) -> Markup | str:
    """A user's text, in which each quotation keeps its direction to itself."""
    return _isolating(QUOTATION, text) if RIGHT_TO_LEFT_RUN.search(text) else text


def _isolating(pattern: re.Pattern[str], text: str) -> Markup:
    pieces = enumerate(pattern.split(displayable(text)))
    isolated = Markup("<bdi>{}</bdi>").format
    return Markup().join(isolated(piece) if at % 2 else piece for at, piece in pieces)


def supporters(sentence: ScoredSentence) -> list[int]:
    """The first few other sentences that say the same."""
    others = [index for index in sentence.supporters or () if index != sentence.index]
    return others[:_SUPPORTERS_SHOWN]


def lead_of(summary: Summary) -> int | None:
    """The sentence that answers, if the question is one for a sentence to answer."""
    verdict = summary.task.reward.verdict if summary.answered else None
    answers = verdict.answers if verdict and not summary.themes else ()
    given = [index for index in answers if index in summary.indices]
    return max(given, key=lambda index: verdict.shares.get(index, 0)) if verdict and given else None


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
_TEMPLATES.filters.update(
    key=key, counted=counted, sentence=sentence, direction=direction, label=label, prose=prose
)
_TEMPLATES.globals.update(
    wording=wording,
    columns_of=columns_of,
    lead_of=lead_of,
    neighbours=neighbours,
    supporters=supporters,
)


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)


def sources_context(
    cluster: Cluster, sharing: Sharing, sentences: Sequence[ScoredSentence] = ()
) -> dict[str, Any]:
    """What a template needs to show these sentences, and their documents beside them."""
    quoted = dict.fromkeys(sentence.index for sentence in sentences)
    supporting = (index for sentence in sentences for index in supporters(sentence))
    return {
        "cluster": cluster,
        "quoted": quoted,
        "documents": shown_documents(cluster, quoted, supporting),
        "unit": "row" if is_table(cluster) else "document",
        "skipped": sharing.skipped,
        "place": InWords(*sharing).name,
    }


def result_context(
    result: wording.Result, sharing: Sharing, others: Sequence[ScoredSentence] = ()
) -> dict[str, Any]:
    """`sources_context`, and either the `summary` or the `briefing`."""
    parts = wording.parts_of(result)
    shown = [sentence for part in parts for sentence in part.sentences + part.closest]
    return sources_context(parts[0].cluster, sharing, [*shown, *others]) | {
        "summary": result if isinstance(result, Summary) else None,
        "briefing": None if isinstance(result, Summary) else parts,
        "title": wording.title_of(result),
        "chart": chart_of(result),
        "words": sum(part.words for part in parts),
    }
