"""From HTML to blocks, as a browser shows it. Word, Markdown and mail take this path too."""

import html
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lxml import etree
from lxml.html import HTMLParser

from relis_gym.readers.prose import Block, is_wordy, reads_as_prose, tidy, to_document, word_set
from relis_gym.readers.source import decode
from relis_gym.readers.table_rows import Cell, is_caption, row_sentences, spread
from relis_gym.readers.typography import part_run_in_headings
from relis_gym.readers.visible import keep_visible
from relis_gym.text.sentences import is_prose

Element = Any

BLOCK_TAGS = word_set(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table td "
    "th tr ul"
)
_APART_FROM_PROSE = frozenset(("caption", "figcaption", "nav", "pre"))
_INLINE_TAGS = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|q|r[pt]|ruby|s|small|span|strike"
_FORMATTING = re.compile(rf"{_INLINE_TAGS}|strong|su[bp]|tt|u|var")
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)[^<>]*>")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CHARSET = re.compile(rb"<(?:meta[^<>]*?charset|\?xml[^<>]*?encoding) *= *[\"']?([\w-]+)", re.I)
# In XHTML these may close themselves. To an HTML parser they would swallow the rest of the page.
_CLOSED_AT_ONCE = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>", re.I)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_DEEPEST = 100


class _ShallowTree:
    """A parser's target that closes an element early when tags are left open or nested too deep.

    libxml2's own tree gives up there, and searching a tree takes longer the deeper it is.
    """

    def __init__(self) -> None:
        self._tree = etree.TreeBuilder(parser=HTMLParser())
        self._tree.start("html", {})
        self._open: list[tuple[str, int]] = []  # each tag, with its depth in the parser's eyes
        self._depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag if _NAME.fullmatch(tag) and tag != "html" else "span"
        if tag == "p":
            self._close_paragraph()
        if len(self._open) > _DEEPEST:
            self._close_from(_DEEPEST)
        named = ((name.replace(":", "-"), value) for name, value in attributes.items())
        valid = {name: _NOT_XML.sub("", value) for name, value in named if _NAME.fullmatch(name)}
        self._tree.start(tag, valid)
        self._depth += 1
        self._open.append((tag, self._depth))

    def end(self, tag: str) -> None:
        if self._open and self._open[-1][1] == self._depth:
            self._close_from(len(self._open) - 1)
        self._depth -= 1

    def data(self, text: str) -> None:
        self._tree.data(_NOT_XML.sub(" ", text))

    def close(self) -> Element:
        self._close_from(0)
        self._tree.end("html")
        return self._tree.close()

    def _close_paragraph(self) -> None:
        """In a browser, a paragraph ends the one before even if a `<font>` is open in that."""
        for place in reversed(range(len(self._open))):
            tag = self._open[place][0]
            if tag == "p":
                self._close_from(place)
            if tag not in {"b", "em", "font", "i", "strong", "u"}:
                return

    def _close_from(self, place: int) -> None:
        while len(self._open) > place:
            self._tree.end(self._open.pop()[0])


def parse(markup: str) -> Element:
    """The tree of some HTML, which may be malformed."""
    parser = HTMLParser(encoding="utf-8", huge_tree=True, target=_ShallowTree())
    return etree.fromstring(markup.encode(errors="replace") or b" ", parser)


def parse_page(data: bytes, charset: str | None = None, encoding: str | None = None) -> Element:
    """The tree of an HTML file, in the charset that it declares."""
    label = _CHARSET.search(data)
    text = decode(data, charset, label and label[1].decode(), encoding=encoding)
    return parse(_CLOSED_AT_ONCE.sub("", text))


def escape_named_tags(text: str) -> str:
    """Text with some HTML in it, where a tag that is only spoken of, as `<name>`, stays text."""
    closed = closed_tags(text)
    return _TAG.sub(lambda tag: tag[0] if is_markup(tag[0], closed) else html.escape(tag[0]), text)


def closed_tags(text: str) -> set[str]:
    """The names of the tags that the text closes."""
    return {tag[2].lower() for tag in _TAG.finditer(text) if tag[1]}


def is_markup(tag: str, closed: set[str]) -> bool:
    """Whether a tag is meant as HTML, as against being spoken of. `closed` are the text's."""
    found = _TAG.match(tag)
    if not found:  # a comment
        return True
    name = found[2].lower()
    is_known = name in BLOCK_TAGS or _FORMATTING.fullmatch(name) is not None
    return name in {"br", "hr", "img", "li", "p", "wbr"} or (is_known and name in closed)


def fragment_text(text: str) -> str:
    """The paragraphs of a table's cell that holds HTML."""
    return cell_text(keep_visible(parse(escape_named_tags(text).replace("\n\n", "<br><br>"))))


def cell_text(cell: Element) -> str:
    """All the text of a table's cell."""
    return to_document(blocks(cell, all_cells=True), "").text


class Placed(NamedTuple):
    block: Block  # `<br>` is a line end in its text
    owner: Element  # the innermost block element around it
    cell: Element | None


def blocks(root: Element, *, all_cells: bool = False) -> list[Block]:
    """The paragraphs, headings and rows under an element, in order."""
    return [placed.block for placed in placed_blocks(root, all_cells=all_cells)]


def placed_blocks(root: Element, *, all_cells: bool = False) -> list[Placed]:
    """Headings, paragraphs, list items, the rows of tables, and the cells that hold a sentence.

    With `all_cells`, tables are taken for layout: each cell is a paragraph, and no row is.
    """
    part_run_in_headings(root)
    tables = () if all_cells else root.iter("table")
    found = list(_walk(root, {tr: row for table in tables for tr, row in _row_blocks(table)}))
    with_prose = {cell for block, _, cell in found if cell is not None and is_wordy(block.text)}
    return [p for p in found if all_cells or p.cell is None or p.cell in with_prose]


def _walk(root: Element, rows: dict[Element, Block]) -> Iterator[Placed]:
    pieces: list[str] = []
    linked = 0  # characters of the pieces that are in links
    contexts = [Placed(Block(""), root, None)]
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        opens = event == "start"
        blank_line = tag == "br" and opens and pieces[-2:-1] == ["\n"] and not pieces[-1].strip()
        if tag in BLOCK_TAGS or blank_line or element is root:
            text = "".join(pieces).strip()
            kind, owner, cell = contexts[-1]
            is_menu = 5 * linked >= 4 * len(text) and not (kind.heading or is_prose(text))
            if text and not is_menu:
                yield Placed(kind._replace(text=text), owner, cell)
            pieces = []
            linked = 0
        if not opens:
            if tag in BLOCK_TAGS:
                contexts.pop()
            pieces += ["\n"] if tag == "br" else []
            pieces.append((element.tail or "").replace("\n", " "))
            continue
        if tag in BLOCK_TAGS:
            contexts.append(_context(element, contexts[-1]))
        if tag == "tr" and element in rows:
            yield Placed(rows[element], element, None)
        if tag == "pre" and element.find("code") is None:
            paragraphs = _BLANK_LINE.split(element.text_content())
            if any(map(reads_as_prose, paragraphs)):  # as in the archive of a mailing list
                yield from (Placed(Block(text), element, None) for text in paragraphs)
        if tag in _APART_FROM_PROSE:
            walk.skip_subtree()
        else:
            pieces.append((element.text or "").replace("\n", " "))
            if tag == "a" and element.get("href") and element.find(".//p") is None:
                linked += len(element.text_content())


def _context(element: Element, outer: Placed) -> Placed:
    tag = element.tag
    if tag[0] == "h" and tag[1].isdigit():
        return Placed(Block("", heading=int(tag[1])), element, None)
    if tag in {"td", "th"}:
        return Placed(Block(""), element, element)
    return Placed(Block("", list_item=True) if tag == "li" else outer.block, element, outer.cell)


def table_grid(table: Element, text_of: Callable[[Element], str]) -> dict[Element, list[Cell]]:
    """The cells of each `<tr>`, with a merged cell in every place that it covers."""
    rows = table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")
    cells = [
        [_cell(cell, text_of(cell)) for cell in row if cell.tag in {"td", "th"}] for row in rows
    ]
    return dict(zip(rows, spread(cells), strict=True))


def _row_blocks(table: Element) -> Iterator[tuple[Element, Block]]:
    is_layout = table.get("role") == "presentation" or table.find(".//table") is not None
    if is_layout:
        return
    grid = table_grid(table, _line_of)
    caption = _caption(table)
    for row, text in zip(grid, row_sentences(list(grid.values())), strict=True):
        if text:
            yield row, Block(text, table_row=True, caption=caption)


def _cell(cell: Element, text: str) -> Cell:
    def span(name: str) -> int:
        stated = cell.get(name, "").strip()[:6]
        return max(int(stated), 1) if stated.isdecimal() else 1

    is_marked = cell.tag == "th" or cell.getparent().getparent().tag == "thead"
    bold = "".join(part.text_content() for part in cell.iter("b", "strong"))
    is_bold = "".join(tidy(bold).split()) == "".join(text.split())
    return Cell(text, is_marked or is_bold, span("colspan"), span("rowspan"))


def _line_of(element: Element) -> str:
    pieces = []
    for event, inner in etree.iterwalk(element, events=("start", "end")):
        pieces.append(" " * (inner.tag in BLOCK_TAGS or inner.tag == "br"))
        if event == "start" or inner is not element:
            pieces.append((inner.text if event == "start" else inner.tail) or "")
    return tidy("".join(pieces))


def _caption(table: Element) -> str | None:
    """Its own, or else a paragraph such as "Table 2: Staff" next to it."""
    if own := table.xpath("caption | parent::figure/figcaption"):
        return _line_of(own[0]) or None
    above = table.getprevious()
    below = table.getnext()
    ends_another = above is not None and getattr(above.getprevious(), "tag", "") == "table"
    for beside in (below, above) if ends_another else (above, below):
        if beside is not None and beside.tag in {"p", "figcaption"}:
            text = _line_of(beside)
            if is_caption(text):
                return text
    return None
