"""PowerPoint: each slide's text from top to bottom, then its notes."""

from collections.abc import Iterator
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.package import Package
from pptx.shapes.group import GroupShape

from relis_gym.readers import office
from relis_gym.readers.office import MATH, Element
from relis_gym.readers.prose import GAP, Block, is_wordy, to_document
from relis_gym.readers.raised import raised_text
from relis_gym.readers.source import Source
from relis_gym.text.document import Document

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}"
_DIAGRAM_DATA = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}dm"
_FURNITURE = {
    PP_PLACEHOLDER.DATE,
    PP_PLACEHOLDER.FOOTER,
    PP_PLACEHOLDER.HEADER,
    PP_PLACEHOLDER.SLIDE_NUMBER,
}


def read(source: Source) -> list[Document]:
    with office.damage_named("a PowerPoint file"):
        parts = office.unpack(source.data, ".ppt")
        # `pptx.Presentation` would refuse shows and templates, which differ only in name.
        deck = Package.open(office.repack(parts)).main_document_part.presentation
        found = [
            block._replace(page=number)
            for number, slide in enumerate(deck.slides)
            if slide.element.get("show") not in {"0", "false"}
            for block in _slide_blocks(slide)
        ]
        about = office.properties(parts)
    return [to_document(found, source.name, paged=True, page_word="slide", **about)]


def _slide_blocks(slide: Any) -> Iterator[Block]:
    title = slide.shapes.title
    yield Block("" if title is None else " ".join(_paragraphs(title.element)), heading=1)
    for shape in _in_reading_order(slide.shapes):
        if shape == title or (shape.is_placeholder and shape.placeholder_format.type in _FURNITURE):
            continue
        if getattr(shape, "has_table", False):
            cells = (list(_paragraphs(cell)) for cell in shape.element.iter(f"{_A}tc"))
            yield from (Block(text) for cell in cells if any(map(is_wordy, cell)) for text in cell)
            continue
        # With a bullet or without, a point on a slide needs no full stop.
        yield from (Block(text, list_item=True) for text in _paragraphs(shape.element))
        for link in shape.element.iter(f"{_DIAGRAM}relIds"):  # SmartArt
            diagram = office.parse_part(slide.part.related_part(link.get(_DIAGRAM_DATA)).blob)
            yield from (Block(text, list_item=True) for text in _paragraphs(diagram))
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
        yield from map(Block, _paragraphs(notes.element))


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.element.find("./*/{*}cNvPr").get("hidden") not in {"1", "true"}:
            yield from _in_reading_order(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _paragraphs(element: Element) -> Iterator[str]:
    for paragraph in element.iter(f"{_A}p"):
        pieces = [""]
        for run in paragraph:
            text, settings = run.findtext(f"{_A}t") or "", run.find(f"{_A}rPr")
            style = {} if settings is None else settings.attrib
            if run.tag == f"{_A}br":
                text = " "
            elif (formula := next(run.iter(f"{MATH}oMath"), None)) is not None:
                text = office.formula(formula)
            elif style.get("strike", "noStrike") != "noStrike":
                text = GAP
            elif float(style.get("baseline", "0").rstrip("%")) > 0:
                text = raised_text(pieces[-1], text)
            pieces += [text] if text else []
        yield "".join(pieces)
