"""Word documents, through Mammoth's HTML. What Mammoth would misread is rewritten beforehand.

That is hidden text, mathematics, page breaks, symbol fonts and tables of contents.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import mammoth
from lxml import etree

from relis_gym.readers import office
from relis_gym.readers.markup import blocks, parse
from relis_gym.readers.office import MATH, Element
from relis_gym.readers.prose import reads_as_prose, to_document
from relis_gym.readers.source import Source
from relis_gym.readers.subtitles import with_named_turns
from relis_gym.readers.table_rows import is_caption
from relis_gym.readers.typography import (
    BLACK,
    EMPTY_BOX,
    SMALLEST_PRINT,
    WHITE,
    Colour,
    as_shown,
    blank_on,
    blends_in,
    colour,
)
from relis_gym.readers.visible import keep_visible
from relis_gym.text.document import Document
from relis_gym.text.sentences import GAP

# How Word shows a run or a paragraph, once its styles are taken into account.

Setting = Callable[..., str | None]  # from its name, and its attribute if that is not `val`

NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
W = f"{{{NAMESPACES['w']}}}"

_OFF = {None, "0", "false", "off"}
_NO_PAINT = {None, "auto", "none", "on"}
# Half points, and characters.
_LEAST_LIFT = 5
_LONGEST_LIFTED = 4
_PAGE_OF_PARAGRAPHS = 30  # how far a picture behind the text may reach


def value(element: Element, path: str, attribute: str = "val") -> str | None:
    """The setting at a path such as `pPr/pStyle`."""
    return _stated(element.find(_qualified(path)), attribute)


def _stated(setting: Element | None, attribute: str) -> str | None:
    """A setting that is only present is "on"."""
    default = "on" if attribute == "val" else None
    return None if setting is None else setting.get(f"{W}{attribute}", default)


@cache
def _qualified(path: str) -> str:
    return "/".join(f"{W}{name}" for name in path.split("/"))


class Styles:
    def __init__(self, parts: dict[str, bytes], body: Element) -> None:
        styles, numbering = (
            office.parse_part(parts.get(f"word/{name}.xml") or b"<none/>")
            for name in ("styles", "numbering")
        )
        self._by_id = {style.get(f"{W}styleId"): style for style in styles.iter(f"{W}style")}
        self._inherited: dict[tuple[str | None, str, str], str | None] = {}
        self._bullets = _bullets(numbering)
        page = value(body, "background", "color")
        self._page = WHITE if page in _NO_PAINT else colour(page)
        self._over_pictures = _over_pictures(body)

    def of_style(self, style_id: str | None, path: str, attribute: str = "val") -> str | None:
        if (key := (style_id, path, attribute)) not in self._inherited:
            self._inherited[key] = None  # styles may be based on each other
            if (style := self._by_id.get(style_id)) is not None:
                own = value(style, path, attribute)
                self._inherited[key] = own or self.of_style(
                    value(style, "basedOn"), path, attribute
                )
        return self._inherited[key]

    def of_paragraph(self, paragraph: Element, name: str, attribute: str = "val") -> str | None:
        own = value(paragraph, f"pPr/{name}", attribute)
        return own or self.of_style(value(paragraph, "pPr/pStyle"), f"pPr/{name}", attribute)

    def of_run(self, run: Element) -> Setting:
        """Its own settings, or else those of its style, or else of its paragraph's style."""
        own = {setting.tag: setting for setting in run.iterfind(_qualified("rPr") + "/*")}
        paragraph = next(run.iterancestors(f"{W}p"), run)
        run_style = value(run, "rPr/rStyle")
        paragraph_style = value(paragraph, "pPr/pStyle")

        def setting(name: str, attribute: str = "val") -> str | None:
            path = f"rPr/{name}"
            return (
                _stated(own.get(f"{W}{name}"), attribute)
                or self.of_style(run_style, path, attribute)
                or self.of_style(paragraph_style, path, attribute)
            )

        return setting

    def bullet(self, paragraph: Element) -> str | None:
        if not self._bullets:
            return None
        level = self.of_paragraph(paragraph, "numPr/ilvl") or "0"
        return self._bullets.get((self.of_paragraph(paragraph, "numPr/numId"), level))

    def stand_in(self, run: Element, setting: Setting) -> str | None:
        """What is read in place of a run that cannot be seen, or None if it can."""
        half_points = setting("sz") or ""
        if (
            any(setting(effect) not in _OFF for effect in ("vanish", "strike", "dstrike"))
            or (half_points.isdecimal() and int(half_points) <= 2 * SMALLEST_PRINT)
            or setting("rStyle") == "PlaceholderText"
        ):
            return GAP
        ink = colour(setting("color"))
        highlight = setting("highlight")
        if highlight not in _NO_PAINT:
            ink = ink or BLACK
            paper = colour(highlight)
        else:  # without a colour of its own, text turns white on dark shading
            paper = ink and self._paper(run, setting)
        return blank_on(paper) if blends_in(ink, paper) else None

    def is_raised(self, run: Element, setting: Setting) -> bool:
        """As a superscript, or by hand."""
        lift = setting("position") or ""
        is_lifted = lift.isdecimal() and int(lift) >= _LEAST_LIFT
        is_short = len(run.findtext(f"{W}t") or "") <= _LONGEST_LIFTED
        return setting("vertAlign") == "superscript" or (is_lifted and is_short)

    def _paper(self, run: Element, setting: Setting) -> Colour | None:
        if (fill := setting("shd", "fill")) not in _NO_PAINT:
            return colour(fill)
        for outer in run.iterancestors(f"{W}p", f"{W}tc", f"{W}tbl", f"{W}txbxContent"):
            if outer.tag == f"{W}p":
                fill = self.of_paragraph(outer, "shd", "fill")
                pattern = self.of_paragraph(outer, "shd")
            else:
                path = f"{outer.tag.removeprefix(W)}Pr/shd"
                fill = value(outer, path, "fill")
                pattern = value(outer, path)
            if pattern not in {None, "clear", "nil", "on"}:
                return None
            if fill not in _NO_PAINT:
                return colour(fill)
            if (
                outer.tag == f"{W}txbxContent"
                or outer in self._over_pictures
                or self._paints(outer)
            ):
                return None
        return self._page

    def _paints(self, table: Element) -> bool:
        """Whether its style shades some of its cells."""
        style = self._by_id.get(value(table, "tblPr/tblStyle") or "")
        return style is not None and style.find(f".//{W}shd") is not None


def _bullets(numbering: Element) -> dict[tuple[str | None, str], str]:
    """The sign of each list at each level."""
    abstract = {
        kind.get(f"{W}abstractNumId"): kind for kind in numbering.iterchildren(f"{W}abstractNum")
    }
    bullets = {}
    for numbered in numbering.iterchildren(f"{W}num"):
        kind = abstract.get(value(numbered, "abstractNumId"), numbered)
        for level in kind.iterchildren(f"{W}lvl"):
            sign = as_shown(value(level, "lvlText") or "", value(level, "rPr/rFonts", "ascii"))
            bullets[numbered.get(f"{W}numId"), level.get(f"{W}ilvl")] = sign
    return bullets


def _over_pictures(body: Element) -> set[Element]:
    """The paragraphs that may stand on a picture or a shape, as on a cover."""
    anchors = body.xpath(
        "//*[@behindDoc = '1' or contains(@style, 'z-index:-')]/ancestor::w:p",
        namespaces=NAMESPACES,
    )
    behind = set(anchors)
    paragraphs = list(body.iter(f"{W}p")) if anchors else []
    return {
        near
        for place, paragraph in enumerate(paragraphs)
        if paragraph in behind
        for near in paragraphs[max(place - _PAGE_OF_PARAGRAPHS, 0) : place + _PAGE_OF_PARAGRAPHS]
    }


# Rewriting the file, and reading Mammoth's HTML of it.

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_HEADING = re.compile(r"heading (\d)|(sub)?title", re.I)
_NOT_PROSE = re.compile(r"\b(?:bibliography|caption|code|macro|preformatted)\b|^toc", re.I)
_TYPEWRITTEN = re.compile("preformatted", re.I)
_UNSEEN = (
    "//w:del[not(parent::w:rPr or parent::w:trPr)] | //w:moveFrom | //w:rt | //w:rPrChange"
    " | //w:pPrChange | //w:sdt[w:sdtPr/w:showingPlcHdr] | //w:commentReference"
    " | //w:footnoteReference | //w:endnoteReference | //*[local-name() = 'Fallback'][.//w:pict]"
    " | //w:fldSimple[starts-with(normalize-space(@w:instr), 'TOC')]"
)
_WRAPPERS = ("customXml", "fldSimple", "moveTo", "ruby", "rubyBase", "dir", "bdo")
_CONTENTS_FIELD = re.compile(r"\s*(?:TOC|TOA|INDEX)\b")
_IN_CONTENTS = "//w:sdt[w:sdtPr//w:docPartGallery/@w:val = 'Table of Contents']//w:t"
_WITH_PAGE_TAB = (
    "//w:p[w:pPr/w:tabs/w:tab[@w:leader != 'none' or @w:val = 'right'] or w:r/w:ptab]"
    "[not(ancestor::w:tc)]"
)
_PAGE_NUMBER = re.compile(r"\s*(?:\d{1,3}|[ivx]{1,5})\s*")
_STYLE_MAP = "\n".join(
    [*(f"p.Level{n} => h{n}:fresh" for n in range(1, 7)), "p.TableCaption => figcaption:fresh"]
)


def read(source: Source) -> list[Document]:
    """The visible text of a Word document."""
    with office.damage_named("a Word document"):
        parts = office.unpack(source.data, ".doc")
        main = next(filter(_MAIN_PART.fullmatch, parts))
        body = office.parse_part(parts[main])
        apart = _rewrite(body, Styles(parts, body))
        if body.find(f".//{W}altChunk") is not None:
            source.warn(f"{source.name} embeds other files, which are left out; save it from Word")
        about = office.properties(parts)
        parts[main] = etree.tostring(body)
        page = mammoth.convert_to_html(
            office.repack(parts), style_map=_STYLE_MAP, include_embedded_style_map=False
        ).value
        notes = (parts.get(f"word/{kind}.xml") or b"<none/>" for kind in ("footnotes", "endnotes"))
        noted = sum(len(text) for n in notes for text in office.parse_part(n).itertext(f"{W}t"))
    found = with_named_turns(blocks(keep_visible(parse(page))))
    document = to_document(found, source.name, **about)
    source.warn_of_loss(len(document.text), noted + apart, "footnotes, captions and code")
    return [document]


def _rewrite(body: Element, styles: Styles) -> int:
    """Returns the size of the prose that is left out for its style."""
    for mark in body.xpath("//w:pPr/w:rPr/w:moveFrom", namespaces=NAMESPACES):
        mark.tag = f"{W}del"
    for element in body.xpath(_UNSEEN, namespaces=NAMESPACES):
        if element.tag == f"{W}del" and element.getparent().tag == f"{W}p":
            _make_run(element, GAP)
        else:
            element.getparent().remove(element)
    etree.strip_tags(body, *(f"{W}{name}" for name in _WRAPPERS))
    _remove_contents(body)
    for run in list(body.iter(f"{W}r")):  # while text boxes still stand on their own paper
        _rewrite_run(run, styles)
    for box in list(body.iter(f"{W}txbxContent")):
        anchor = next(box.iterancestors(f"{W}p"))
        for block in reversed(box):
            anchor.addnext(block)
    etree.strip_elements(body, f"{W}drawing", f"{W}pict", f"{W}object", "{*}Choice")
    for formula in list(body.iter(f"{MATH}oMath")):
        _make_run(formula, office.formula(formula))
    etree.strip_tags(body, f"{MATH}oMathPara")
    for space in body.iter(f"{W}br", f"{W}cr", f"{W}ptab"):
        space.tag = f"{W}br"
        space.attrib.clear()
    return sum(_rewrite_paragraph(paragraph, styles) for paragraph in body.iter(f"{W}p"))


def _remove_contents(body: Element) -> None:
    """Tables of contents and indexes, be they fields or typed by hand."""
    _blank(body.xpath(_IN_CONTENTS, namespaces=NAMESPACES))
    instructions: list[str] = []  # of the fields that are open
    listed: list[Element] = []
    for element in body.iter(f"{W}fldChar", f"{W}instrText", f"{W}t"):
        mark = element.get(f"{W}fldCharType")
        if mark == "begin":
            instructions.append("")
        elif not instructions:
            continue
        elif mark == "end":
            instructions.pop()
            if not instructions:  # a field that never ends hides nothing
                _blank(listed)
                listed = []
        elif element.tag == f"{W}instrText":
            instructions[-1] += element.text or ""
        elif element.tag == f"{W}t" and _CONTENTS_FIELD.match(instructions[0]):
            listed.append(element)
    for paragraph in body.xpath(_WITH_PAGE_TAB, namespaces=NAMESPACES):
        pieces = paragraph.xpath(".//w:r/w:t | .//w:r/w:tab | .//w:r/w:ptab", namespaces=NAMESPACES)
        line = "".join(piece.text or "" if piece.tag == f"{W}t" else "\t" for piece in pieces)
        if _PAGE_NUMBER.fullmatch(line.rpartition("\t")[2]):
            _blank(paragraph.iter(f"{W}t"))


def _blank(texts: Iterable[Element]) -> None:
    for text in texts:
        text.text = GAP


def _rewrite_run(run: Element, styles: Styles) -> None:
    for sign in list(run.iterchildren(f"{W}sym")):
        sign.tag = f"{W}t"
        sign.text = as_shown(chr(int(sign.get(f"{W}char", "20"), 16)), sign.get(f"{W}font"))
    if run.find(f"{W}t") is None:
        return
    setting = styles.of_run(run)
    if stand_in := styles.stand_in(run, setting):
        _make_run(run, stand_in)
        return
    font = setting("rFonts", "ascii")
    for text in run.iterchildren(f"{W}t"):
        text.text = as_shown(text.text or "", font)
    if run.find(f"{W}rPr") is not None and styles.is_raised(run, setting):
        etree.SubElement(run.find(f"{W}rPr"), f"{W}vertAlign", {f"{W}val": "superscript"})


def _rewrite_paragraph(paragraph: Element, styles: Styles) -> int:
    style_id = value(paragraph, "pPr/pStyle")
    name = styles.of_style(style_id, "name") or style_id or ""
    if _NOT_PROSE.search(name):
        text = "".join(paragraph.itertext(f"{W}t"))
        # Pasted mail gets a typewriter's style too.
        if not (_TYPEWRITTEN.search(name) and reads_as_prose(text)):
            if is_caption(text):
                _restyle(paragraph, "TableCaption")
            else:
                _blank(paragraph.iter(f"{W}t"))
            return len(text) if reads_as_prose(text) else 0
    if styles.bullet(paragraph) == EMPTY_BOX and (first := paragraph.find(f".//{W}t")) is not None:
        first.text = f"{EMPTY_BOX} {first.text or ''}"
    outline = styles.of_paragraph(paragraph, "outlineLvl") or ""
    level = int(outline) + 1 if outline in set("012345678") else 0
    if heading := _HEADING.fullmatch(name):
        level = level or int(heading[1] or (2 if heading[2] else 1))
    if level:
        _restyle(paragraph, f"Level{min(level, 6)}")
    return 0


def _restyle(paragraph: Element, style_id: str) -> None:
    settings = paragraph.find(f"{W}pPr")
    etree.strip_elements(settings, f"{W}pStyle", f"{W}numPr")
    etree.SubElement(settings, f"{W}pStyle", {f"{W}val": style_id})


def _make_run(element: Any, text: str) -> None:
    """Turn the element into a run of this text. The marks of fields stay, as they come in pairs."""
    field_marks = list(element.iter(f"{W}fldChar"))
    element.clear()
    element.tag = f"{W}r"
    element.extend(field_marks)
    etree.SubElement(element, f"{W}t").text = text
