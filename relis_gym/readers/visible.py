"""What a reader of a page sees in its sentences: no hidden, struck-out or annotating text."""

import re
from typing import Any

from lxml import etree

from relis_gym.readers.colours import blank_on
from relis_gym.readers.css import Look, StyleSheet
from relis_gym.readers.prose import GAP, word_set
from relis_gym.readers.raised import as_exponent, bracketed, raised_text
from relis_gym.readers.symbols import EMPTY_BOX, TICKED_BOX, as_shown

Element = Any

_NEVER_SHOWN = word_set(
    "annotation annotation-xml audio canvas datalist del dialog head iframe object rp rt rtc s "
    "script select strike style svg template textarea title video"
)
_HIDING_STYLE = re.compile(
    r"display: *none|visibility: *hidden|mso-hide: *all"
    r"|(?<![\w-])(?:opacity: *0(?:\.0*)? *(?:[;!]|$)|(?:left|text-indent): *-\d{4})",
    re.I,
)
_STRIKING_STYLE = re.compile(r"text-decoration[^;]{0,40}line-through", re.I)
_RAISING_STYLE = re.compile(
    r"vertical-align: *(?:super|[3-9]\d%)|(?<![\w-])top: *-0?\.[3-6]\d*em", re.I
)
_UNSEEN_CLASSES = word_set(
    "footnote-ref footnote-reference footnotes katex-html mw-editsection screen-reader-text "
    "sidenote sr-only visually-hidden visuallyhidden"
)
_NOTE_ROLES = frozenset(("doc-endnotes", "doc-footnote", "doc-noteref", "tooltip"))
_NOTE_LINK = re.compile(r"\[\w{1,3}\]|[*†‡↩]+\ufe0e?")
_NOTE_TARGET = re.compile(r"#_?(?:e?d?f[nt]|(?:foot|end)?note|cite_note)", re.I)
_IMAGE_OF_TEXT = re.compile(r"emoji|math|(?:\b|la)tex\b", re.I)


def keep_visible(root: Element, *, unhide: bool = False) -> Element:
    """Change the tree in place. With `unhide`, what a script would have revealed stays."""
    sheet = StyleSheet(root)
    unseen, raised, formulas = [], [], []
    looks = [sheet.page]
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "end":
            looks.pop()
            if looks[-1].changes_text:
                element.tail = _as_seen(element.tail, looks[-1])
            continue
        style = sheet.style(element)
        looks.append(sheet.look(element, style, looks[-1]))
        if looks[-1].changes_text:
            element.text = _as_seen(element.text, looks[-1])
        has_attribute = element.get("hidden") not in {None, "until-found"}
        is_hidden = has_attribute or _HIDING_STYLE.search(style)
        if _is_unseen(element, style) or (is_hidden and not unhide):
            unseen.append(element)
            walk.skip_subtree()
        elif element.tag in {"sup", "sub"} or _RAISING_STYLE.search(style):
            raised.append(element)
        elif element.tag == "math":
            formulas.append(element)
        elif element.tag == "img" and _IMAGE_OF_TEXT.search(element.get("class", "")):
            _replace(element, element.get("alt", ""))
        elif element.tag == "input" and element.get("type", "").lower() in {"checkbox", "radio"}:
            _replace(element, EMPTY_BOX if element.get("checked") is None else TICKED_BOX)
    for element in unseen:
        _replace(element, GAP)
    for element in formulas:
        _replace(element, _formula(element))
    for element in raised:
        _replace(element, _raised(element))
    return root


def _as_seen(text: str | None, look: Look) -> str | None:
    if not text or text.isspace():
        return text
    if look.is_unseen:
        return text.replace(text.strip(), blank_on(None if look.is_speck else look.paper))
    return as_shown(text, look.font)


def _replace(element: Element, text: str) -> None:
    # A block that goes must still part the text before it from the text after.
    tag = "div" if element.tag in {"div", "p", "li", "section"} else "span"
    spans = {name: element.get(name) for name in ("colspan", "rowspan") if element.get(name)}
    element.clear(keep_tail=True)
    if element.tag in {"td", "th", "tr"}:  # or the cells after it would get the wrong headers
        element.attrib.update(spans)
        return
    element.tag, element.text = tag, text


def _is_unseen(element: Element, style: str) -> bool:
    if element.tag in _NEVER_SHOWN or _STRIKING_STYLE.search(style):
        return element.tag != "head" or element.find(".//p") is None  # a head may be left open
    if element.tag == "a" and "#" in (target := element.get("href", "")):
        text = element.text_content().strip()
        if _NOTE_LINK.fullmatch(text) or (text.isdigit() and _NOTE_TARGET.search(target)):
            return True
    classes = element.get("class", "").split()
    return element.get("role") in _NOTE_ROLES or not _UNSEEN_CLASSES.isdisjoint(classes)


def _raised(element: Element) -> str:
    text, before = element.text_content(), _text_before(element)
    if element.tag == "sub":
        return f"_{text}" if before[-1:].isdigit() and text[:1].isdigit() else text
    parent = element.getparent()
    is_link = element.find(".//a") is not None or (
        parent is not None and parent.tag == "a" and not parent.text and len(parent) == 1
    )
    if is_link and len(text) < 30:
        return GAP
    return raised_text(before, text, element.tail or "")


def _text_before(element: Element) -> str:
    while (parent := element.getparent()) is not None:
        previous = element.getprevious()
        if previous is not None:
            return previous.tail or previous.text_content()
        if parent.text or parent.tag in {"div", "li", "p", "td"}:
            return parent.text or ""
        element = parent
    return ""


def _formula(element: Element) -> str:
    """MathML on one line."""
    parts = [_formula(child) for child in element]
    match element.tag, parts:
        case "msup", [base, power]:
            return base + as_exponent(power)
        case "msub", [base, index]:
            return f"{base}_{bracketed(index)}"
        case "msubsup", [base, index, power]:
            return f"{base}_{bracketed(index)}{as_exponent(power)}"
        case "mfrac", [above, below]:
            return f"{bracketed(above)}/{bracketed(below)}"
        case "msqrt", _:
            return f"√{bracketed(''.join(parts))}"
    return (element.text or "").strip() + "".join(parts)
