"""Word documents, through Mammoth's HTML. What Mammoth would misread is rewritten beforehand."""

import re
from typing import Any

import mammoth
from lxml import etree

from relis_gym.readers import office
from relis_gym.readers.markup import blocks, parse
from relis_gym.readers.office import MATH, Element
from relis_gym.readers.prose import GAP, reads_as_prose, to_document
from relis_gym.readers.source import Source
from relis_gym.readers.turns import with_named_turns
from relis_gym.readers.visible import keep_visible
from relis_gym.text.document import Document

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_W = f"{{{_NAMESPACE}}}"
_MAIN_PART = re.compile(r"word/document\d*\.xml")
_HEADING = re.compile(r"heading (\d)|(sub)?title", re.I)
_NOT_PROSE = re.compile(r"\b(?:bibliography|caption|code|macro|preformatted)\b|^toc", re.I)
_TYPEWRITTEN = re.compile("preformatted", re.I)
_UNSEEN = (
    "//w:del[not(parent::w:rPr or parent::w:trPr)] | //w:moveFrom | //w:rt | //w:rPrChange"
    " | //w:pPrChange | //w:sdt[w:sdtPr/w:showingPlcHdr] | //w:commentReference"
    " | //w:footnoteReference | //w:endnoteReference | //*[local-name() = 'Fallback'][.//w:pict]"
)
_WRAPPERS = ("customXml", "fldSimple", "moveTo", "ruby", "rubyBase", "dir", "bdo")
_OFF = {"0", "false", "off"}
_STYLE_MAP = "\n".join(f"p.Level{level} => h{level}:fresh" for level in range(1, 7))


def read(source: Source) -> list[Document]:
    with office.damage_named("a Word document"):
        parts = office.unpack(source.data, ".doc")
        main = next(filter(_MAIN_PART.fullmatch, parts))
        body = office.parse_part(parts[main])
        apart = _rewrite(body, _Styles(parts.get("word/styles.xml")))
        if body.find(f".//{_W}altChunk") is not None:
            source.warn(f"{source.name} embeds other files, which are left out; save it from Word")
        about = office.properties(parts)
        parts[main] = etree.tostring(body)
        page = mammoth.convert_to_html(
            office.repack(parts), style_map=_STYLE_MAP, include_embedded_style_map=False
        ).value
        notes = (parts.get(f"word/{kind}.xml") or b"<none/>" for kind in ("footnotes", "endnotes"))
        noted = sum(len(text) for n in notes for text in office.parse_part(n).itertext(f"{_W}t"))
    found = with_named_turns(blocks(keep_visible(parse(page))))
    document = to_document(found, source.name, **about)
    source.warn_of_loss(len(document.text), noted + apart, "footnotes, captions and code")
    return [document]


class _Styles:
    def __init__(self, part: bytes | None) -> None:
        styles = office.parse_part(part or b"<none/>").iter(f"{_W}style")
        self._by_id = {style.get(f"{_W}styleId"): style for style in styles}
        self._inherited: dict[tuple[str | None, str], str | None] = {}

    def setting(self, element: Element, name: str) -> str | None:
        """A paragraph's or a run's own setting, or else that of its style."""
        kind = "p" if element.tag == f"{_W}p" else "r"
        path = f"{_W}{kind}Pr/{_W}{name}"
        own = _value(element, path)
        style = _value(element, f"{_W}{kind}Pr/{_W}{kind}Style")
        return own if own is not None else self.of_style(style, path)

    def of_style(self, style_id: str | None, path: str) -> str | None:
        if (key := (style_id, path)) not in self._inherited:
            self._inherited[key] = None  # styles may be based on each other
            if (style := self._by_id.get(style_id)) is not None:
                based_on = _value(style, f"{_W}basedOn")
                self._inherited[key] = _value(style, path) or self.of_style(based_on, path)
        return self._inherited[key]


def _value(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get(f"{_W}val", "on")


def _rewrite(body: Element, styles: _Styles) -> int:
    """Returns the size of the prose that is left out for its style."""
    for mark in body.xpath("//w:pPr/w:rPr/w:moveFrom", namespaces={"w": _NAMESPACE}):
        mark.tag = f"{_W}del"
    for element in body.xpath(_UNSEEN, namespaces={"w": _NAMESPACE}):
        if element.tag == f"{_W}del" and element.getparent().tag == f"{_W}p":
            _make_run(element, GAP)
        else:
            element.getparent().remove(element)
    etree.strip_tags(body, *(f"{_W}{name}" for name in _WRAPPERS))
    for box in list(body.iter(f"{_W}txbxContent")):
        anchor = next(box.iterancestors(f"{_W}p"))
        for block in reversed(box):
            anchor.addnext(block)
    etree.strip_elements(body, f"{_W}drawing", f"{_W}pict", f"{_W}object", "{*}Choice")
    for formula in list(body.iter(f"{MATH}oMath")):
        _make_run(formula, office.formula(formula))
    etree.strip_tags(body, f"{MATH}oMathPara")
    for space in body.iter(f"{_W}br", f"{_W}cr", f"{_W}ptab"):
        space.tag = f"{_W}br"
        space.attrib.clear()
    return sum(_rewrite_paragraph(paragraph, styles) for paragraph in body.iter(f"{_W}p"))


def _rewrite_paragraph(paragraph: Element, styles: _Styles) -> int:
    style_id = _value(paragraph, f"{_W}pPr/{_W}pStyle")
    name = styles.of_style(style_id, f"{_W}name") or style_id or ""
    is_apart = _NOT_PROSE.search(name) is not None
    text = "".join(paragraph.itertext(f"{_W}t")) if is_apart else ""
    if _TYPEWRITTEN.search(name) and reads_as_prose(text):  # pasted mail gets such a style too
        is_apart = False
    for run in list(paragraph.iter(f"{_W}r")):
        for effect in ("vanish", "strike", "dstrike"):
            setting = styles.setting(run, effect) or styles.of_style(
                style_id, f"{_W}rPr/{_W}{effect}"
            )
            if setting not in {None, *_OFF}:
                _make_run(run, GAP)
        run_style = _value(run, f"{_W}rPr/{_W}rStyle")
        if is_apart or run_style == "PlaceholderText":
            _make_run(run, GAP)
        elif run_style and styles.setting(run, "vertAlign") == "superscript":
            etree.SubElement(run.find(f"{_W}rPr"), f"{_W}vertAlign", {f"{_W}val": "superscript"})
    outline = styles.setting(paragraph, "outlineLvl") or ""
    level = int(outline) + 1 if outline in set("012345678") else 0
    if heading := _HEADING.fullmatch(name):
        level = level or int(heading[1] or (2 if heading[2] else 1))
    if level:
        settings = paragraph.find(f"{_W}pPr")
        etree.strip_elements(settings, f"{_W}pStyle", f"{_W}numPr")
        etree.SubElement(settings, f"{_W}pStyle", {f"{_W}val": f"Level{min(level, 6)}"})
    return len(text) if is_apart and reads_as_prose(text) else 0


def _make_run(element: Any, text: str) -> None:
    """Turn the element into a run of this text. The marks of fields stay, as they come in pairs."""
    field_marks = list(element.iter(f"{_W}fldChar"))
    element.clear()
    element.tag = f"{_W}r"
    element.extend(field_marks)
    etree.SubElement(element, f"{_W}t").text = text
