"""OpenDocument text and slides, written out as HTML so that one set of rules says what is seen.

lxml reads the file directly. A library's plain text would not say what a style hides or raises.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from relis_gym.readers import office
from relis_gym.readers.markup import blocks, parse
from relis_gym.readers.office import Element
from relis_gym.readers.prose import Block, iso_date, to_document, word_set
from relis_gym.readers.source import Source
from relis_gym.readers.subtitles import with_named_turns
from relis_gym.readers.typography import EMPTY_BOX, TICKED_BOX
from relis_gym.readers.visible import keep_visible
from relis_gym.support.limits import REPEATS, TEXT_SIZE
from relis_gym.text.document import Document
from relis_gym.text.sentences import GAP

# The XML and the styles of an OpenDocument file, be it text, slides or sheets.

Style = dict[str, str]

_TAG_OF_STYLE = {
    "Title": "h1",
    "Subtitle": "h2",
    "Preformatted_20_Text": "pre",
    "Caption": "figcaption",
    **{f"Heading_20_{level}": f"h{level}" for level in range(1, 7)},
}


def plain_names(part: bytes | None) -> Element:
    """Without namespaces, which here only sort the names into families."""
    root = office.parse_part(part or b"<none/>")
    etree.strip_elements(root, etree.Entity, etree.PI, with_tail=False)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        plain = attributes(element)
        element.attrib.clear()
        element.attrib.update(plain)
    return root


def attributes(element: Element) -> dict[str, str]:
    """By their names without namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


class Styles:
    def __init__(self, *parts: Element) -> None:
        self._elements = {style.get("name"): style for p in parts for style in p.iter("style")}
        self._styles: dict[str | None, Style] = {None: {}}

    def __getitem__(self, name: str | None) -> Style:
        """Its settings and its parents', with the HTML tag that its name stands for."""
        if name not in self._styles:
            settings = self._styles[name] = {}  # styles may be based on each other
            if (style := self._elements.get(name)) is not None:
                settings |= self[style.get("parent-style-name")]
                for group in style:
                    settings |= group.attrib
            if settings.get("use-window-font-color") == "true":
                settings["color"] = "auto"
            if name in _TAG_OF_STYLE:
                settings["tag"] = _TAG_OF_STYLE[name]
        return self._styles[name]


def is_struck(style: Style, unless_stated: bool = False) -> bool:
    """Whether the style strikes text out."""
    lines = {style.get(f"text-line-through-{part}") for part in ("style", "type")} - {None}
    return "none" not in lines if lines else unless_stated


# From the XML to HTML.

_TAG_OF_ELEMENT = {
    "list": "ul",
    "list-item": "li",
    "section": "div",
    "line-break": "br",
    "p": "p",
    "table": "table",
    "table-header-rows": "thead",
    "table-row": "tr",
    "table-cell": "td",
}
_UNSEEN = re.compile(
    r"annotation|note|tracked-changes|table-of-content|[\w-]+-index|bibliography|ruby-text|forms"
    r"|placeholder|desc|binary-data|covered-table-cell|table-column|number|[\w-]+-decls?"
)
_FURNITURE = frozenset(("date-time", "footer", "header", "page-number"))
_SHAPES = word_set(
    "caption circle connector custom-shape ellipse frame g line measure path polygon polyline rect "
    "regular-polygon"
)
_CSS_OF_PROPERTY = {
    "color": "color",
    "background-color": "background",
    "font-size": "font-size",
    "font-name": "font-family",
    "display": "display",
}
_UNKNOWN_GROUND = "position:absolute"
_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1}
_MOST_REPEATS = 100


def read(source: Source) -> list[Document]:
    """The text of an OpenDocument text or presentation."""
    with office.damage_named("an OpenDocument file"):
        parts = office.unpack(source.data, "StarOffice")
        content = plain_names(parts["content.xml"])
        etree.strip_tags(content, "a")  # a link may stand around a whole shape
        writer = _Writer(content, parts)
        meta = plain_names(parts.get("meta.xml"))
        slides = content.findall("body/presentation/page")
        if slides:
            found = [
                b._replace(page=n) for n, page in enumerate(slides) for b in writer.slide(page)
            ]
        else:
            found = list(with_named_turns(writer.text(content.find("body"))))
    document = to_document(
        found,
        source.name,
        paged=bool(slides),
        title=meta.findtext(".//title"),
        author=meta.findtext(".//initial-creator") or meta.findtext(".//creator"),
        date=iso_date(meta.findtext(".//date") or meta.findtext(".//creation-date")),
    )
    noted = sum(len(text) for note in content.iter("note-body") for text in note.itertext())
    source.warn_of_loss(len(document.text), noted, "footnotes")
    return [replace(document, page_word="slide") if slides else document]


class _Writer:
    def __init__(self, content: Element, parts: dict[str, bytes]) -> None:
        self._parts = parts
        shared = plain_names(parts.get("styles.xml"))
        self._styles = Styles(shared, content)
        self._masters = {master.get("name"): master for master in shared.iter("master-page")}
        self._boxes = {box.get("id"): box for box in content.iter("checkbox", "radio")}
        sheets = shared.iter("page-layout-properties")
        self._is_white = not any(map(_is_painted, (dict(sheet.attrib) for sheet in sheets)))
        self._size = self._copies = 0

    def text(self, body: Element) -> list[Block]:
        has_backdrop = any(
            self._style(shape).get("run-through") == "background" for shape in body.iter(*_SHAPES)
        )
        return self._blocks(body, is_on_white=self._is_white and not has_backdrop)

    def slide(self, page: Element) -> Iterator[Block]:
        if self._style(page).get("visibility") == "hidden":
            return
        shapes = sorted((shape for shape in page if shape.tag in _SHAPES), key=_position)
        master: Element = self._masters.get(page.get("master-page-name"), page)
        is_on_white = not any(
            _is_painted(self._style(drawn)) or drawn.find("image") is not None
            for drawn in (page, master, *page, *master)
            if drawn.tag != "notes"
        )
        titles = [shape for shape in shapes if shape.get("class") == "title"]
        title = " ".join(block.text for shape in titles for block in self._blocks(shape, False))
        yield Block(title, heading=1)
        for shape in shapes:
            if shape not in titles and shape.get("class") not in _FURNITURE:
                # With a bullet or without, a point on a slide needs no full stop.
                is_point = shape.find(".//table") is None
                yield from (
                    b._replace(list_item=is_point) for b in self._blocks(shape, is_on_white)
                )
        for notes in page.iterfind("notes/frame[@class='notes']"):
            yield from self._blocks(notes, is_on_white=True)

    def _blocks(self, element: Element, is_on_white: bool) -> list[Block]:
        ground = "" if is_on_white else _UNKNOWN_GROUND
        return blocks(keep_visible(parse(f"<div style='{ground}'>{self._html(element)}</div>")))

    def _style(self, element: Element) -> Style:
        return self._styles[element.get("style-name")]

    def _html(self, element: Element) -> str:
        name = element.tag
        style = self._style(element)
        if (sign := self._sign(element)) is not None:
            return sign
        pieces = [html.escape(element.text or "")]
        boxes: list[str] = []
        for child in element:
            floats = name in {"p", "h", "span"} and child.find(".//p") is not None
            (boxes if floats and child.tag in _SHAPES else pieces).append(self._html(child))
            pieces.append(html.escape(child.tail or ""))
        inner = "".join(pieces)
        if style.get("font-weight") == "bold":
            inner = f"<b>{inner}</b>"
        tag = _TAG_OF_ELEMENT.get(name, "span")
        if name == "h":
            tag = f"h{min(int(element.get('outline-level', 1)), 6)}"
        elif name == "p":
            tag = style.get("tag", tag)
        elif name in {"table-rows", "table-row-group"}:
            return inner
        spans = (int(element.get(f"number-{way}-spanned", 1)) for way in ("columns", "rows"))
        cell = " colspan={} rowspan={}".format(*spans) if tag == "td" else ""
        written = f'<{tag}{cell} style="{html.escape(_css(element, style))}">{inner}</{tag}>'
        repeats = min(int(element.get("number-columns-repeated", 1)), _MOST_REPEATS)
        self._copies += (repeats - 1) * written.count("<td")
        REPEATS.check(self._copies)
        self._size += (repeats - 1) * len(written)
        TEXT_SIZE.check(self._size)
        # A text box is read after the paragraph to which it is anchored.
        return repeats * written + "".join(boxes)

    def _sign(self, element: Element) -> str | None:
        """The HTML of an element that is not read by its children."""
        name = element.tag
        is_hidden = element.get("is-hidden") == "true" or element.get("display") == "none"
        is_label = name == "title" and element.getparent().tag in _SHAPES  # for a screen reader
        if is_hidden or is_label or _UNSEEN.fullmatch(name):
            return GAP if element.getparent().tag in {"p", "h", "span"} else ""
        if name == "p" and element.find("hidden-paragraph[@is-hidden='true']") is not None:
            return ""
        if name == "control" and (box := self._boxes.get(element.get("control"))) is not None:
            is_ticked = box.get("current-state") == "checked" or box.get("current-selected")
            return html.escape(f"{TICKED_BOX if is_ticked else EMPTY_BOX} {box.get('label', '')}")
        if name == "object":
            embedded = self._parts.get(f"{element.get('href', '').removeprefix('./')}/content.xml")
            self._size += len(embedded or b"")
            formula = plain_names(embedded)
            etree.cleanup_namespaces(formula)
            return etree.tostring(formula, encoding=str) if formula.tag == "math" else ""
        return {"s": " ", "tab": " ", "line-break": "<br>"}.get(name)


def _css(element: Element, style: Style) -> str:
    rules = [f"{css}:{style[name]}" for name, css in _CSS_OF_PROPERTY.items() if name in style]
    if is_struck(style):
        rules.append("text-decoration:line-through")
    if re.match(r"super|[1-9]", style.get("text-position", "")):
        rules.append("vertical-align:super")
    if style.get("fill") == "solid":
        rules.append(f"background:{style.get('fill-color', 'unknown')}")
    elif _is_painted(style) and element.tag in _SHAPES:
        rules.append(_UNKNOWN_GROUND)
    return ";".join(rules)


def _is_painted(style: Style) -> bool:
    fill = style.get("fill", "none")
    paint = style.get("fill-color") if fill == "solid" else style.get("background-color", fill)
    return paint not in {"none", "transparent", "#ffffff"}


def _position(shape: Element) -> list[float]:
    """From the top, then from the left. A group stands where its first shape does."""
    placed = next((inner for inner in shape.iter() if inner.get("y")), shape)
    lengths = (_LENGTH.match(placed.get(axis, "")) for axis in "yx")
    return [float(found[1]) * _POINTS[found[2]] if found else 0 for found in lengths]
