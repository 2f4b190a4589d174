"""The article of a web page.

Trafilatura finds the article, but may lose words within a paragraph. So the paragraphs are read
from the page, and its extract only decides which of them stay. On 91 pages of Zyte's article
extraction benchmark this has a token F1 of 0.97, and Resiliparse 0.93. The same pages guided the
rules, so it is a development figure.
"""

import re
import unicodedata
import warnings
from itertools import chain, compress
from typing import Any

from relis_gym.readers.markup import BLOCK_TAGS, Element, Placed, blocks, parse_page, placed_blocks
from relis_gym.readers.prose import Block, iso_date, prose_size, tidy, to_document
from relis_gym.readers.source import Source
from relis_gym.readers.visible import keep_visible
from relis_gym.text.document import Document
from relis_gym.text.sentences import is_prose
from relis_gym.text.words import grams

with warnings.catch_warnings(action="ignore"):  # of a proxy library, for downloads that we never do
    import trafilatura
from lxml import etree

_FURNITURE = re.compile(
    r"comments?(?:[-_]?(?:area|list|section|thread))?|disqus_thread|(?:wp|image|photo)-caption"
    r"|(?:cookie|consent)[-_]?(?:banner|bar|consent|notice)"
)
_SUBJECT = re.compile(r"(?<!\S)(?:tag|category)-\S+")
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")
_RUN = 4  # words that must match at a time


def read(source: Source) -> list[Document]:
    """The page's article, without menus and the like."""
    root = parse_page(source.data, source.charset, source.encoding)
    about = _metadata(root)
    whole = blocks(keep_visible(root))
    if not prose_size(whole):  # a script would have revealed it
        root = keep_visible(parse_page(source.data, source.charset, source.encoding), unhide=True)
        whole = blocks(root)
    page = placed_blocks(_without_furniture(root))
    if prose_size(placed.block for placed in page):
        # Trafilatura fills in each place of a merged cell, which can take minutes.
        etree.strip_attributes(root, "colspan", "rowspan")
        article = _article(page, trafilatura.extract(root, fast=True, include_comments=False) or "")
    else:  # a forum is all comments
        article = whole
    kept = prose_size(article)
    left_out = prose_size(whole) - kept
    source.warn_of_loss(kept, left_out, "it seems to lie outside the page's article")
    return [to_document(article, source.name, **about)]


def _metadata(root: Element) -> dict[str, Any]:
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): content
        for tag in root.iter("meta")
        if (content := tag.get("content"))
    }
    dates = [meta.get(name) for name in ("article:published_time", "datepublished", "date")]
    linked_data = " ".join(root.xpath("//script[@type='application/ld+json']/text()"))
    dates += re.findall(r'"datePublished": *"([^"]*)', linked_data) + root.xpath("//time/@datetime")
    return {
        "title": meta.get("og:title") or root.findtext(".//title"),
        "date": next(filter(None, map(iso_date, dates)), None),
        "author": tidy(meta.get("author", "")) or None,
    }


def _without_furniture(root: Element) -> Element:
    """Correct the guesses that Trafilatura makes from names. On a short page it makes none."""
    page_size = _paragraph_size(root)
    for element in root.xpath("//aside | //noscript | //footer | //header | //form"):
        if 2 * _paragraph_size(element) > page_size and element.tag != "footer":
            element.tag = "div"
        elif element.tag in {"aside", "footer"}:
            element.clear(keep_tail=True)
    for element in root.xpath("//*[@class or @id]"):
        names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
        is_furniture = element.tag in BLOCK_TAGS and any(map(_FURNITURE.fullmatch, names))
        if is_furniture and not element.xpath("boolean(.//h1)"):
            element.clear(keep_tail=True)
    for link in root.xpath("//a[@href][.//p]"):  # a teaser
        if 2 * _paragraph_size(link) < page_size:
            link.clear(keep_tail=True)
    # An author's words for a subject, such as "market-share" or "tag-social-care", mark no widget.
    for section in root.xpath("//section[@id][p] | //div[@id][p][h2 or h3][ancestor::main]"):
        del section.attrib["id"]
    for element in root.xpath("//*[contains(@class, 'tag-') or contains(@class, 'category-')]"):
        element.set("class", _SUBJECT.sub("", element.get("class")))
    return root


def _paragraph_size(element: Element) -> int:
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))


def _article(page: list[Placed], extract: str) -> list[Block]:
    """The blocks that the extract holds, the sentences and lists beside them, and the headings."""

    def container(placed: Placed) -> Element:
        is_plain_paragraph = placed.owner.tag == "p" and not placed.owner.get("class")
        return placed.owner.getparent() if is_plain_paragraph else placed.owner

    def is_listed_in(homes: set[Element], placed: Placed) -> bool:
        """A plain list counts as a paragraph of the element that holds it."""
        lists = list(placed.owner.iterancestors("ul", "ol")) if placed.block.list_item else []
        is_plain = lists and not lists[-1].get("class")
        return bool(is_plain) and lists[-1].getparent() in homes

    def is_tabled_in(homes: set[Element], placed: Placed) -> bool:
        tables = placed.owner.iterancestors("table") if placed.block.table_row else ()
        return any(table.getparent() in homes for table in tables)

    extracted = _are_extracted(page, extract)
    homes = {container(p) for p in compress(page, extracted) if prose_size([p.block])}
    return [
        placed.block
        for placed, is_in in zip(page, extracted, strict=True)
        if is_in
        or not homes
        or placed.block.heading
        or (container(placed) in homes and is_prose(placed.block.text))
        or is_listed_in(homes, placed)
        or is_tabled_in(homes, placed)
    ]


def _are_extracted(page: list[Placed], extract: str) -> list[bool]:
    """Whether each block of text is a line of the extract, or has most of its runs there."""
    lines = {_words(part) for line in extract.split("\n") for part in line.split("|")}
    extracted = [not placed.block.heading for placed in page]
    doubtful = {}
    for place, (block, owner, _) in enumerate(page):
        if block.table_row:
            cells = [words for cell in owner if (words := _words(cell.text_content()))]
            extracted[place] = 2 * sum(words in lines for words in cells) > len(cells)
        elif not block.heading and (words := _words(tidy(block.text))) not in lines:
            doubtful[place] = list(grams(words, _RUN))
    # A set of all the extract's runs would take far more memory than those in doubt.
    found = set(chain.from_iterable(doubtful.values())).intersection(grams(_words(extract), _RUN))
    for place, runs in doubtful.items():
        extracted[place] = 2 * sum(run in found for run in runs) > len(runs)
    return extracted


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(unicodedata.normalize("NFC", text)))
