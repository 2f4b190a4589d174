"""PowerPoint: each slide's text from top to bottom, then its notes."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.package import Package
from pptx.shapes.group import GroupShape

from relis_gym.readers import office
from relis_gym.readers.office import MATH, Element
from relis_gym.readers.prose import Block, is_wordy, tidy, to_document
from relis_gym.readers.source import Source
from relis_gym.readers.table_rows import Cell, row_sentences, spread
from relis_gym.readers.typography import (
    SMALLEST_PRINT,
    WHITE,
    Colour,
    as_shown,
    blends_in,
    colour,
    raised_text,
)
from relis_gym.text.document import Document
from relis_gym.text.sentences import GAP

# The colours of a slide's text, and of what lies behind a shape.

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"

_PLAIN_BACKGROUND = "1001"  # the theme's first, which is one colour


class SlideColours:
    def __init__(self, slide: Any) -> None:
        self._slide = slide

    def of_fill(self, fill: Element | None) -> Colour | None:
        """None unless it is one colour, neither tinted nor translucent."""
        if fill is None or len(fill) != 1 or len(fill[0]):
            return None
        name = fill[0].get("val")
        return self._scheme.get(name) if fill[0].tag == f"{A}schemeClr" else colour(name)

    def behind(self, shape: Any) -> Colour | None:
        if (fill := _fill(shape.element)) is not None:
            return self.of_fill(fill) if fill.tag == f"{A}solidFill" else None
        if shape.element.getparent().tag.endswith("grpSp"):  # it has coordinates of its own
            return None
        others = (other for layer in self._layers for other in layer.shapes if other != shape)
        if any(_is_painted(other.element) and _may_overlap(shape, other) for other in others):
            return None
        for layer in self._layers:
            if (background := layer.element.find("{*}cSld/{*}bg")) is not None:
                plain = background.find(f"{{*}}bgRef[@idx='{_PLAIN_BACKGROUND}']")
                return self.of_fill(background.find(f"*/{A}solidFill") if plain is None else plain)
        return WHITE

    @cached_property
    def _layers(self) -> list[Any]:
        return [self._slide, self._slide.slide_layout, self._slide.slide_layout.slide_master]

    @cached_property
    def _scheme(self) -> dict[str, Colour | None]:
        theme = self._layers[-1].part.part_related_by(RELATIONSHIP_TYPE.THEME)
        scheme = office.theme_colours(theme.blob)
        mappings = (mapping for layer in self._layers for mapping in _mappings(layer.element))
        return scheme | {role: scheme.get(name) for role, name in next(mappings, {}).items()}


def _mappings(layer: Element) -> Iterator[dict[str, str]]:
    return (dict(found.attrib) for found in layer.iter("{*}overrideClrMapping", "{*}clrMap"))


def _fill(shape: Element) -> Element | None:
    """Its own fill or else its style's. None if it is see-through."""
    for setting in shape.iterfind("{*}spPr/*"):
        if setting.tag.endswith("Fill"):
            return None if setting.tag == f"{A}noFill" else setting
    styled = shape.find(f"{{*}}style/{A}fillRef")
    return None if styled is None or styled.get("idx") == "0" else styled


def _is_painted(shape: Element) -> bool:
    return not shape.tag.endswith("}sp") or _fill(shape) is not None


def _may_overlap(a: Any, b: Any) -> bool:
    if any(None in (shape.left, shape.top, shape.width, shape.height) for shape in (a, b)):
        return True
    is_level = a.top < b.top + b.height and b.top < a.top + a.height
    return bool(is_level and a.left < b.left + b.width and b.left < a.left + a.width)


# The text of the slides.

_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}"
_DIAGRAM_DATA = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}dm"
_FURNITURE = {
    PP_PLACEHOLDER.DATE,
    PP_PLACEHOLDER.FOOTER,
    PP_PLACEHOLDER.HEADER,
    PP_PLACEHOLDER.SLIDE_NUMBER,
}
_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE}
_ON = {"1", "true"}
_PRIVATE_USE = "\ue000"


def read(source: Source) -> list[Document]:
    """The slides that are not hidden, each as a page."""
    with office.damage_named("a PowerPoint file"):
        parts = office.unpack(source.data, ".ppt")
        # `pptx.Presentation` would refuse shows and templates, which differ only in name.
        deck = Package.open(office.repack(parts)).main_document_part.presentation
        found = [
            block._replace(page=number)
            for number, slide in enumerate(deck.slides)
            if slide.element.get("show") not in {"0", "false"}
            for block in _slide_blocks(slide, deck)
        ]
        about = office.properties(parts)
    return [to_document(found, source.name, paged=True, page_word="slide", **about)]


def _slide_blocks(slide: Any, deck: Any) -> Iterator[Block]:
    _choose_alternatives(slide.element)
    colours = SlideColours(slide)
    # `shapes.title` would take any placeholder without an index.
    title = next((shape for shape in slide.shapes if _role(shape) in _TITLES), None)
    yield Block("" if title is None else " ".join(_paragraphs(title.element)), heading=1)
    for shape in _in_reading_order(shape for shape in slide.shapes if _is_on_slide(shape, deck)):
        if shape == title or _role(shape) in _FURNITURE:
            continue
        if getattr(shape, "has_table", False):
            yield from _table_blocks(shape.element)
            continue
        # With a bullet or without, a point on a slide needs no full stop.
        points = _paragraphs(shape.element, partial(_blends_in, colours, shape))
        yield from (Block(text, list_item=True) for text in points)
        for link in shape.element.iter(f"{_DIAGRAM}relIds"):  # SmartArt
            diagram = office.parse_part(slide.part.related_part(link.get(_DIAGRAM_DATA)).blob)
            yield from (Block(text, list_item=True) for text in _paragraphs(diagram))
    if slide.has_notes_slide:
        _choose_alternatives(slide.notes_slide.element)
        if (notes := slide.notes_slide.notes_placeholder) is not None:
            yield from map(Block, _paragraphs(notes.element))


def _role(shape: Any) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _choose_alternatives(slide: Element) -> None:
    """A shape with an equation is saved twice: as text, and as a picture for older programs."""
    for both in list(slide.iter("{*}AlternateContent")):
        for form in both:
            if form.find(f".//{A}p") is not None:
                for shape in list(form):
                    both.addprevious(shape)
                both.getparent().remove(both)
                break


def _is_on_slide(shape: Any, deck: Any) -> bool:
    if None in (shape.left, shape.top, shape.width, shape.height, deck.slide_width):
        return True
    is_level = -shape.height <= shape.top < deck.slide_height
    return bool(is_level and -shape.width <= shape.left < deck.slide_width)


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.element.find("./*/{*}cNvPr").get("hidden") not in _ON:
            yield from _in_reading_order(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _table_blocks(table: Element) -> Iterator[Block]:
    rows = [[cell for cell in row.tc_lst if not cell.is_spanned] for row in table.iter(f"{A}tr")]
    grid = spread([list(map(_cell, row)) for row in rows])
    for sentence, row in zip(row_sentences(grid), rows, strict=True):
        yield Block(sentence, table_row=True)
        for paragraphs in (list(_paragraphs(cell)) for cell in row):
            if any(map(is_wordy, paragraphs)):
                yield from map(Block, paragraphs)


def _cell(cell: Element) -> Cell:
    is_bold = all(run.find(f"{A}rPr[@b='1']") is not None for run in cell.iter(f"{A}r"))
    return Cell(tidy(" ".join(_paragraphs(cell))), is_bold, cell.gridSpan, cell.rowSpan)


def _blends_in(colours: SlideColours, shape: Any, fill: Element) -> bool:
    ink = colours.of_fill(fill)
    return ink is not None and blends_in(ink, colours.behind(shape))


def _paragraphs(
    element: Element, is_unseen: Callable[[Element], bool] = lambda fill: False
) -> Iterator[str]:
    for paragraph in element.iter(f"{A}p"):
        pieces = [""]
        for run in paragraph:
            text = _run_text(run)
            settings = run.find(f"{A}rPr")
            style = {} if settings is None else settings.attrib
            fill = run.find(f"{A}rPr/{A}solidFill")
            if run.tag == f"{A}br":
                text = " "
            elif (formula := next(run.iter(f"{MATH}oMath"), None)) is not None:
                text = office.formula(formula)
            elif (
                style.get("strike", "noStrike") != "noStrike"
                or float(style.get("sz", "inf")) <= 100 * SMALLEST_PRINT
                or (fill is not None and text.strip() and is_unseen(fill))
            ):
                text = GAP
            elif float(style.get("baseline", "0").rstrip("%")) > 0:
                text = raised_text(pieces[-1], text)
            pieces += [text] if text else []
        yield "".join(pieces)


def _run_text(run: Element) -> str:
    """A run has one font for its letters, and another for the signs of private use."""
    text = run.findtext(f"{A}t") or ""
    letters, signs = (run.find(f"{A}rPr/{A}{kind}") for kind in ("latin", "sym"))
    if signs is not None:
        text = "".join(as_shown(c, signs.get("typeface")) if c >= _PRIVATE_USE else c for c in text)
    return text if letters is None else as_shown(text, letters.get("typeface"))
