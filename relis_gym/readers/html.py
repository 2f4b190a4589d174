"""The article of a web page, without its menus, scripts, tables and code."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree
from lxml.html import HTMLParser, document_fromstring

from relis_gym.readers.prose import Block, prose_text
from relis_gym.readers.source import Source, decode
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document

_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?([\w-]+)", re.I)
_NEVER_PROSE = re.compile(
    "aside|button|caption|dialog|figure|footer|head|iframe|math|menu|nav|noscript|object|pre"
    "|script|select|style|svg|template|textarea"
)
_BLOCK = re.compile(
    "address|article|blockquote|body|center|d[dlt]|details|div|form|h[1-6r]|header|li|main|[ou]l"
    "|p|section|summary|table|t[dhr]"
)
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:ads?|advert\w*|banner|breadcrumbs?|comments?|complementary|consent|contentinfo"
    r"|cookies?|footer|footnotes?|menu|nav|navbar|navigation|newsletter|promo|references?|related"
    r"|share|sidebar|social|toc)(?:$|[\s_-])",
    re.I,
)
_HIDDEN = re.compile(r"display: *none|visibility: *hidden", re.I)


def read(source: Source) -> list[Document]:
    charset = _CHARSET.search(source.data[:2048])
    declared = charset[1].decode().lower() if charset else None
    # Browsers read these two labels as cp1252, so pages that carry them often are.
    markup = decode(source.data, None if declared in {"iso-8859-1", "utf-8"} else declared)
    return [Document(article_text(markup), source.name)]


def article_text(markup: str, *, whole: bool = False) -> str:
    """The prose of the page's article or, if `whole`, of the entire page."""
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = document_fromstring(markup.encode(), parser)
    except etree.ParserError:  # it has no elements
        return ""
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise RelisError(f"its HTML cannot be parsed: {parser.error_log.last_error.message}")
    parts = [] if whole else root.xpath("//article[not(ancestor::article)]")
    size = _paragraph_size(root)
    if 2 * sum(map(_paragraph_size, parts)) <= size:  # teasers are articles too
        parts = [root] if whole else (root.xpath("(//main|//*[@role='main'])[1]") or [root])
    return prose_text(block for part in parts for block in _blocks(part, size))


def _paragraph_size(element: Any) -> int:
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))


def _is_furniture(element: Any, page_size: int) -> bool:
    if _NEVER_PROSE.fullmatch(element.tag) or element.get("hidden") is not None:
        return True
    if element.tag == "table":  # old pages are laid out in a table
        return not element.xpath("boolean(.//p)") or 2 * _paragraph_size(element) <= page_size
    if element.tag == "header":
        return not element.xpath("boolean(ancestor::article)")
    names = " ".join(element.get(key, "") for key in ("class", "id", "role"))
    # A wrapper such as "page has-sidebar" holds most of the text, and stays.
    return bool(_HIDDEN.search(element.get("style", ""))) or (
        bool(_FURNITURE.search(names)) and 2 * _paragraph_size(element) <= page_size
    )


def _blocks(part: Any, page_size: int) -> Iterator[Block]:
    pieces: list[str] = []
    linked = 0
    walk = etree.iterwalk(part, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        ends_heading = event == "end" and re.fullmatch("h[1-6]", tag)
        blank_line = tag == "br" and pieces[-2:-1] == ["\n"] and not pieces[-1].strip()
        if _BLOCK.fullmatch(tag) or (blank_line and event == "start"):
            text = "".join(pieces)
            if ends_heading or 5 * linked < 4 * len(text.strip()):  # a run of links is a menu
                yield Block(text, int(tag[1]) if ends_heading else 0)
            pieces, linked = [], 0
        if event == "end":
            pieces += ["\n", element.tail or ""] if tag == "br" else [element.tail or ""]
        elif element is not part and _is_furniture(element, page_size):
            walk.skip_subtree()
        else:
            pieces.append(element.text or "")
            linked += len(element.text_content()) if tag == "a" and element.get("href") else 0
    yield Block("".join(pieces[:-1]))
