"""What all pages share. Templates escape everything, so that documents stay text."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import is_table
from relis_gym.grouping.themes import Theme
from relis_gym.output import wording
from relis_gym.output.wording import Result, Sharing, column_groups
from relis_gym.summarizing.context import sources_of
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import ScoredSentence, Summary
from relis_gym.text.display import QUOTATION, RIGHT_TO_LEFT_RUN, direction, displayable
from relis_gym.text.document import Document

# Themes as bars, complaints apart from praise, and the rows that each bar counts.

_SIDES = {"against": "Complaints", "for": "Praise", None: "Neither for nor against"}
_COLOURS = 6  # the last stands for all further values of a column


class Bar(NamedTuple):
    title: str
    stance: str | None
    rows: Sequence[int]  # documents
    among: int
    quotes: Group | None = None
    parts: Sequence[int] = ()  # how many of the rows have each value of the column


class Chart(NamedTuple):
    bars: list[Bar]  # the themes, the largest first
    rest: list[Bar]  # rows in no theme
    values: list[str]  # of the column that the rows are split by

    @property
    def sections(self) -> list[tuple[str, str, list[tuple[int, Bar]]]]:
        """Each one's heading and kind, and its bars with their numbers."""
        numbered = list(enumerate(self.bars + self.rest))
        themes = numbered[: len(self.bars)]
        rest = numbered[len(self.bars) :]
        sides = _SIDES if any(bar.stance for bar in self.bars) else {None: "Themes"}
        sections = [
            (heading, stance or "neither", [pair for pair in themes if pair[1].stance == stance])
            for stance, heading in sides.items()
        ]
        return [section for section in [*sections, ("In no theme", "rest", rest)] if section[2]]

    @property
    def longest(self) -> int:
        return max(len(bar.rows) for bar in self.bars + self.rest)

    @property
    def coloured(self) -> list[int]:
        """The values that have a colour of their own, which are the commonest."""
        sizes = [sum(parts) for parts in zip(*(bar.parts for bar in self.bars), strict=True)]
        ranked = sorted(range(len(sizes)), key=lambda at: -sizes[at])
        return sorted(ranked if len(ranked) <= _COLOURS else ranked[: _COLOURS - 1])

    @property
    def legend(self) -> list[str]:
        other = ["Any other"] if len(self.values) > _COLOURS else []
        return [self.values[at] for at in self.coloured] + other

    def stack(self, bar: Bar) -> list[int]:
        """The bar's parts for the coloured values, and then for any other."""
        own = [bar.parts[at] for at in self.coloured]
        return [*own, sum(bar.parts) - sum(own)]

    def holds(self, group: Group) -> bool:
        return any(bar.quotes is group for bar in self.bars + self.rest)


def chart_of(result: Result) -> Chart | None:
    """The bars of a summary's or a briefing's themes, or None if it has none."""
    if isinstance(result, Summary):
        chart = _of_summary(result)
    elif groups := column_groups(result):
        chart = _split(groups)
    else:
        chart = _of_groups(result)
    return chart if chart.bars else None


def _bar(theme: Theme, quotes: Group | None = None) -> Bar:
    return Bar(theme.title, theme.stance, theme.rows.tolist(), theme.among, quotes)


def _of_summary(summary: Summary) -> Chart:
    """With a question, only the themes that its answer quotes."""
    themes = summary.themes
    if summary.cluster.query:
        themes = tuple(t for t in themes if set(t.sentences.tolist()) & set(summary.indices))
    return Chart(list(map(_bar, themes)), [], [])


def _of_groups(groups: Sequence[Group]) -> Chart:
    bars = [_bar(group.themes[0], group) for group in groups if group.kind == "theme"]
    rest = [
        Bar(group.title, None, group.documents, bars[0].among, group)
        for group in groups
        if bars and group.kind in ("other", "non-answers") and _are_rows(group)
    ]
    return Chart(bars, rest, [])


def _are_rows(group: Group) -> bool:
    return group.cluster.documents[group.documents[0]].row is not None


def _split(groups: Sequence[Group]) -> Chart:
    by_number: dict[int, dict[int, Theme]] = defaultdict(dict)
    for place, group in enumerate(groups):
        for theme in group.themes:
            by_number[theme.number][place] = theme
    documents = [group.cluster.documents[number] for group in groups for number in group.documents]
    among = sum(document.row is not None for document in documents) or len(documents)
    bars = []
    for _, themes in sorted(by_number.items()):
        rows = [row for theme in themes.values() for row in theme.rows.tolist()]
        parts = [len(themes[at].rows) if at in themes else 0 for at in range(len(groups))]
        bars.append(_bar(next(iter(themes.values())))._replace(rows=rows, among=among, parts=parts))
    bars.sort(key=lambda bar: -len(bar.rows))
    return Chart(bars, [], [group.title for group in groups])


def columns_of(cluster: Cluster, rows: Sequence[int]) -> list[str]:
    """The names of these rows' other columns."""
    cells = (cluster.documents[row].cells for row in rows)
    return list(dict.fromkeys(name for own in cells for name, _ in own))


# The text around a summary's sentences: each one's passage, and the documents beside them.

# Characters shown on each side of a sentence: fewer for each, the more sentences there are.
_CONTEXT_IN_ALL = 150_000
_LEAST_CONTEXT = 600
_MOST_CONTEXT = 20_000
_LONGEST_NEIGHBOUR = 400  # characters
_NOWHERE = -100  # the offset of words that are ours, before every passage
_BLANK_LINE = re.compile(r"\n\s*\n|\f")
_WRAPPED_LINE = re.compile(r"^(.{50,}[^\s.!?:])\n(?=[^\s*•-])", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
_SITE_NAME = re.compile(r" [|·–—-] [^|·–—]*$")  # after the headline, in the title of a web page


class Piece(NamedTuple):
    text: str
    start: int
    sentence: int | None = None  # its index, if the piece is a marked sentence


class Paragraph(NamedTuple):
    pieces: list[Piece]
    speaker: str | None  # unless its text has the name
    is_title: bool


class ShownDocument(NamedTuple):
    source: str
    title: str | None  # unless its text has it
    paragraphs: list[Paragraph]
    is_quoted: bool  # rather than only named as support


def neighbours(cluster: Cluster, index: int, shown: Collection[int]) -> tuple[str, str]:
    """The sentences before and after one in its paragraph, unless they are shown already."""

    def neighbour(other: int) -> str:
        if other in shown or not 0 <= other < len(cluster.sentences):
            return ""
        first, second = (cluster.sentences[at] for at in sorted((index, other)))
        between = cluster.documents[first.document].text[first.end : second.start]
        is_apart = first.document != second.document or _BLANK_LINE.search(between)
        text = cluster.sentences[other].text
        return "" if is_apart or between.strip() or len(text) > _LONGEST_NEIGHBOUR else text

    return neighbour(index - 1), neighbour(index + 1)


def shown_documents(
    cluster: Cluster, quoted: Collection[int], supporting: Iterable[int]
) -> list[ShownDocument]:
    """The documents that hold any of these sentences, the quoted ones first and in their order."""
    marked = sorted({*quoted, *supporting})
    context = min(max(_CONTEXT_IN_ALL // (len(marked) or 1), _LEAST_CONTEXT), _MOST_CONTEXT)
    order = dict.fromkeys(cluster.sentences[index].document for index in quoted)
    shown = {}
    for number, group in groupby(marked, lambda index: cluster.sentences[index].document):
        document = cluster.documents[number]
        pieces = _pieces(cluster, document, group, context if number in order else _LEAST_CONTEXT)
        (source,) = sources_of([document])
        paragraphs = list(_paragraphs(document, pieces))
        texts = ["".join(piece.text for piece in paragraph.pieces) for paragraph in paragraphs]
        lines = [*texts, *(line for text in texts for line in text.splitlines())]
        title = None if any(_is_title(line, document) for line in lines) else document.title
        shown[number] = ShownDocument(source, title, paragraphs, number in order)
    return [shown[number] for number in order | shown]


def _is_title(text: str, document: Document) -> bool:
    """Whatever its case, and such marks as an underline."""
    titles = [document.title, _SITE_NAME.sub("", document.title)] if document.title else []
    return any(_WORD.findall(text.casefold()) == _WORD.findall(t.casefold()) for t in titles)


def _pieces(
    cluster: Cluster, document: Document, marked: Iterable[int], context: int
) -> Iterator[Piece]:
    has_turns = any(passage.speaker for passage in document.passages)
    text = document.text if has_turns else _WRAPPED_LINE.sub(r"\1 ", document.text)
    done = 0
    for index in marked:
        sentence = cluster.sentences[index]
        yield from _abridged(text[done : sentence.start], done, context)
        yield Piece(text[sentence.start : sentence.end], sentence.start, index)
        done = sentence.end
    yield from _abridged(text[done:].rstrip(), done, context)


def _abridged(text: str, start: int, context: int) -> list[Piece]:
    if len(text) <= 3 * context:
        return [Piece(text, start)]
    before = text[:context].rsplit(" ", 1)[0]
    after = text[-context:].split(" ", 1)[-1]
    gap = f"\n\n[… {len(text) - len(before) - len(after):,} characters left out …]\n\n"
    return [
        Piece(before, start),
        Piece(gap, _NOWHERE),
        Piece(after, start + len(text) - len(after)),
    ]


def _paragraphs(document: Document, pieces: Iterable[Piece]) -> Iterator[Paragraph]:
    paragraphs: list[list[Piece]] = [[]]
    for piece in pieces:
        done = 0
        for blank in _BLANK_LINE.finditer(piece.text) if piece.sentence is None else ():
            paragraphs[-1].append(Piece(piece.text[done : blank.start()], piece.start + done))
            paragraphs.append([])
            done = blank.end()
        paragraphs[-1].append(Piece(piece.text[done:], piece.start + done, piece.sentence))
    for paragraph in paragraphs:
        if first := next((piece for piece in paragraph if piece.text.strip()), None):
            speaker = document.passage_at(first.start).speaker
            unnamed = None if speaker and speaker in first.text else speaker
            text = "".join(piece.text for piece in paragraph)
            yield Paragraph(paragraph, unnamed, _is_title(text, document))


# The templates, and the filters that they call.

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
    """Such as "1 row" or "1,200 rows"."""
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
    explanation = summary.task.reward.explanation if summary.answered else None
    if explanation is None or summary.themes:
        return None
    given = [index for index in summary.task.reward.leading if index in summary.indices]
    return max(given, key=lambda index: explanation.shares.get(index, 0), default=None)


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
    """A template, filled in."""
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
