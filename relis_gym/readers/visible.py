"""What a reader of a page sees in its sentences: no hidden, struck-out or annotating text."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from lxml import etree

from relis_gym.readers.prose import word_set
from relis_gym.readers.typography import (
    BLACK,
    EMPTY_BOX,
    SMALLEST_PRINT,
    TICKED_BOX,
    WHITE,
    Colour,
    as_exponent,
    as_shown,
    blank_on,
    blends_in,
    bracketed,
    colour,
    raised_text,
)
from relis_gym.text.sentences import GAP

# As much of a page's own CSS as decides whether its text can be seen.

Element = Any

_TOKEN = re.compile(r"([^{}]*+)([{}]|\Z)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_SIMPLE_SELECTOR = re.compile(r"(?:span|p|div|t[dr]|font)?([.#][\w-]+)")
_LAST_NAME = re.compile(r"[.#]?[\w-]+$|\*$")
_PSEUDO_CLASS = re.compile(r"::?[\w-]+(?:\([^()]*\))?|\[[^\[\]]*\]")
_LENGTH = re.compile(r"(\d*\.?\d+)(p[tx])?")
_NO_PAINT = frozenset(("none", "transparent", "inherit", "initial", ""))


class Look(NamedTuple):
    """What an element hands down to its text and its children."""

    ink: Colour | None
    paper: Colour | None
    is_speck: bool = False  # too small, or transparent
    font: str | None = None

    @property
    def is_unseen(self) -> bool:
        return self.is_speck or blends_in(self.ink, self.paper)

    @property
    def changes_text(self) -> bool:
        return self.font is not None or self.is_unseen


class StyleSheet:
    """Rules for one class or one id apply. Any other only makes a colour doubtful."""

    def __init__(self, root: Element) -> None:
        self._rules: dict[str, str] = defaultdict(str)
        self._inks: dict[str, set[Colour | None]] = defaultdict(set)
        self._papers: dict[str, set[Colour | None]] = defaultdict(set)
        self._is_partial = root.xpath("boolean(.//link[contains(@rel, 'stylesheet')])")
        for style in root.iter("style"):
            self._is_partial |= "@import" in (style.text or "")
            selectors: list[str] = []
            for text, brace in _TOKEN.findall(_COMMENT.sub("", style.text or "")):
                if brace == "{":
                    selectors.append(text)
                elif selectors:
                    # A rule within @media may not apply.
                    self._add(selectors.pop().split(","), text, is_sure=not selectors)

    def _add(self, selectors: list[str], rule: str, is_sure: bool) -> None:
        settings = _settings(rule)
        for selector in map(str.strip, selectors):
            if is_sure and (simple := _SIMPLE_SELECTOR.fullmatch(selector)):
                self._rules[simple[1]] = f"{self._rules[simple[1]][-500:]};{rule}"
            elif name := _LAST_NAME.search(_PSEUDO_CLASS.sub("", selector[-200:])):
                if "color" in settings:
                    self._inks[name[0]].add(colour(settings["color"]))
                if paint := _paint(settings):
                    self._papers[name[0]].add(colour(paint))

    @property
    def page(self) -> Look:
        return Look(None, None) if self._is_partial else Look(BLACK, WHITE)

    def style(self, element: Element) -> str:
        own = element.get("style", "")
        if not self._rules or "display" in own:
            return own
        return ";".join([*(self._rules[n] for n in _names(element) if n in self._rules), own])

    def look(self, element: Element, style: str, outer: Look) -> Look:
        ink, paper, is_speck, font = outer
        if element.tag == "a" or (self._is_partial and element.get("class")):
            ink = None
        if self._is_partial and element.get("class"):
            paper = None
        for name in _names(element) if self._inks or self._papers else ():
            ink = ink if self._inks.get(name, set()) <= {ink} else None
            paper = paper if self._papers.get(name, set()) <= {paper} else None
        settings = _settings(style) if style else {}
        if written := settings.get("color") or element.get("color") or element.get("text"):
            ink = colour(written)
        if settings.get("position") in {"absolute", "fixed"} or element.get("background"):
            paper = None
        elif paint := _paint(settings) or element.get("bgcolor"):
            paper = colour(paint)
        if size := settings.get("font-size"):
            is_speck = _is_speck(size)
        if written == "transparent" and "background-clip" not in style and not self._is_partial:
            is_speck = True
        font = settings.get("font-family") or element.get("face") or font
        return Look(ink, paper, is_speck, font)


def _names(element: Element) -> list[str]:
    classes = (f".{name}" for name in element.get("class", "").split())
    return ["*", element.tag, *classes, f"#{element.get('id')}"]


def _settings(style: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in style.lower().split(";"))
    return {name.strip(): value.replace("!important", "").strip() for name, _, value in pairs}


def _paint(settings: dict[str, str]) -> str | None:
    paints = (settings.get(f"background{part}", "") for part in ("-image", "-color", ""))
    return next((paint for paint in paints if paint not in _NO_PAINT), None)


def _is_speck(size: str) -> bool:
    found = _LENGTH.match(size)
    return found is not None and float(found[1]) <= (SMALLEST_PRINT if found[2] else 0)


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
    unseen = []
    raised = []
    formulas = []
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
    element.tag = tag
    element.text = text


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
    text = element.text_content()
    before = _text_before(element)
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
