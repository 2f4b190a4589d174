"""Where a bibliography begins and ends. A heading alone proves nothing: entries must follow."""

import re
from collections.abc import Iterable

_HEADING = (
    r"(?:[\dIVX]+\.? *)?(?:references?(?: list)?|bibliography|works cited|literature cited|sources"
    r"|further reading|external links|see also|footnotes|literatur(?:verzeichnis)?"
    r"|bibliographie|références|referencias|bibliograf[ií]a):?"
)
_ALONE = re.compile(_HEADING, re.I)
_AFTER_A_BLANK_LINE = re.compile(rf"\n\n *({_HEADING}) *\n", re.I)
_BLANK_LINE = re.compile(r"\n\s*\n")
_CITATION = re.compile(
    r"^\W{0,3}(?:\d{1,3}[.)\]] *)?(?:"
    r"(?:[a-z]{2,3} )?[^\W\d][\w'’-]+(?: [A-Z][\w'’-]+)?, (?:[A-Z][a-z]+ )?[A-Z]\."  # Vale, A.
    r"|[A-Z][\w'’-]+ [A-Z]{1,2}[,.] "  # Vale AB,
    r"|[A-Z][\w'’-]+, [A-Z][a-z]+(?:\.|,? and [A-Z])"  # Vale, Ann.
    r"|(?:[A-Z]\.[ -]?){1,3}[A-Z][\w'’-]+(?:[,.:]| and | et al)"  # A. Vale,
    r")|^\[\w{1,8}\]|^[\^↑]"
    r"|^[^.]{0,80}\((?:1[5-9]|20)\d\d[a-z]?\)[.:,]"  # Harbour Office (2019).
    r"|\. (?:1[5-9]|20)\d\d[a-z]?\. "  # Ann Vale. 2019. Title
    r"|(?<!\d), (?:1[5-9]|20)\d\d\)?\.?$"  # Oakham Press, 2019.
    r"|\b(?:doi:|ISBN|arXiv:|pp\. ?\d|Retrieved )|\d\(\d+\)[:,] ?\d"
)
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d[a-z]?[.,;)]")
_LINK = re.compile(r"https?://|www\.")
_SENTENCE_END = re.compile(r"[.!?。][\"”’')]*(?:\s|$)")
_LONGEST_NAME = 12  # words in an entry that is only a title or a link
_LONGEST_ENTRY = 500  # characters
_LONGEST_GAP = 2  # entries of no known form between two citations


def is_bibliography_heading(text: str) -> bool:
    """Whether a paragraph is only "References" or the like."""
    return _ALONE.fullmatch(text) is not None and not text[0].islower()


def count_entries(paragraphs: Iterable[str]) -> int:
    """How many of the paragraphs after such a heading are its bibliography. It may be none."""
    entries = citations = 0
    for place, paragraph in enumerate(paragraphs):
        if place - entries > min(citations, _LONGEST_GAP):
            break
        text = " ".join(paragraph[:_LONGEST_ENTRY].split())
        if _CITATION.search(text):
            entries = place + 1
            citations += 1
        elif place == entries:
            is_dated = citations > 1 and len(paragraph) < _LONGEST_ENTRY and _YEAR.search(text)
            entries += bool(is_dated or _is_names(paragraph[:_LONGEST_ENTRY]))
    return entries


def _is_names(paragraph: str) -> bool:
    """Whether it holds only titles or links, one to a line."""
    is_short = all(len(line.split()) <= _LONGEST_NAME for line in paragraph.splitlines())
    return is_short and bool(_LINK.search(paragraph) or not _SENTENCE_END.search(paragraph))


def without_bibliography(text: str) -> str:
    """The text with its bibliographies blanked out, so that what follows keeps its offsets.

    Plain text marks no sections, so only a heading past the first third is trusted.
    """
    headings = list(_AFTER_A_BLANK_LINE.finditer(text, len(text) // 3))
    if not headings:
        return text
    pieces = [text[: headings[0].start(1)]]
    limits = [heading.start(1) for heading in headings[1:]] + [len(text)]
    for heading, limit in zip(headings, limits, strict=True):
        start = heading.start(1)
        end = _end_of_entries(text, heading.end(), limit)
        pieces += [" " * (end - start), text[end:limit]] if end else [text[start:limit]]
    return "".join(pieces)


def _end_of_entries(text: str, start: int, limit: int) -> int | None:
    section = text[start:limit]
    paragraphs = _BLANK_LINE.split(section.strip())
    entries = count_entries(paragraphs)
    end = 0
    for paragraph in paragraphs[:entries]:
        end = section.index(paragraph, end) + len(paragraph)
    return start + end if entries else None
