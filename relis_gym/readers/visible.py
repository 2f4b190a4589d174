"""What a reader of a page sees in its sentences: no hidden, struck-out or annotating text."""

import re
from collections import defaultdict
from typing import Any

from lxml import etree

from relis_gym.readers.prose import GAP, word_set
from relis_gym.readers.raised import as_exponent, bracketed, raised_text

Element = Any

_NEVER_SHOWN = word_set(
    "annotation annotation-xml audio canvas datalist del dialog head iframe object rp rt rtc s "
    "script select strike style svg template textarea title video"
)
_HIDING_STYLE = re.compile(
    r"display: *none|visibility: *hidden|mso-hide: *all|font-size: *0(?:px|pt)? *(?:[;!]|$)", re.I
)
_STRIKING_STYLE = re.compile(r"text-decoration[^;]{0,40}line-through", re.I)
_RAISING_STYLE = re.compile(r"vertical-align: *super", re.I)
_UNSEEN_CLASSES = word_set(
    "footnote-ref footnote-reference footnotes katex-html mw-editsection screen-reader-text "
    "sidenote sr-only visually-hidden visuallyhidden"
)
_NOTE_ROLES = frozenset(("doc-endnotes", "doc-footnote", "doc-noteref", "tooltip"))
_NOTE_LINK = re.compile(r"\[\w{1,3}\]|[*†‡↩]+\ufe0e?")
_NOTE_TARGET = re.compile(r"#_?(?:e?d?f[nt]|(?:foot|end)?note|cite_note)", re.I)
_IMAGE_OF_TEXT = re.compile(r"emoji|math|(?:\b|la)tex\b", re.I)
_CSS_TOKEN = re.compile(r"([^{}]*+)([{}]|\Z)")
_SIMPLE_SELECTOR = re.compile(r"(?:span|p|div)?([.#][\w-]+)")


def keep_visible(root: Element, *, unhide: bool = False) -> Element:
    """Change the tree in place. With `unhide`, what a script would have revealed stays."""
    sheet = _style_sheet(root)
    unseen, raised, formulas = [], [], []
    walk = etree.iterwalk(root, events=("start",))
    for _, element in walk:
        style = _style(element, sheet)
        is_hidden = element.get("hidden") not in {None, "until-found"} or _HIDING_STYLE.search(
            style
        )
        if _is_unseen(element, style) or (is_hidden and not unhide):
            unseen.append(element)
            walk.skip_subtree()
        elif element.tag in {"sup", "sub"} or _RAISING_STYLE.search(style):
            raised.append(element)
        elif element.tag == "math":
            formulas.append(element)
        elif element.tag == "img" and _IMAGE_OF_TEXT.search(element.get("class", "")):
            _replace(element, element.get("alt", ""))
    for element in unseen:
        _replace(element, GAP)
    for element in formulas:
        _replace(element, _formula(element))
    for element in raised:
        _replace(element, _raised(element))
    return root


def _replace(element: Element, text: str) -> None:
    # A block that goes must still part the text before it from the text after.
    tag = "div" if element.tag in {"div", "p", "li", "section"} else "span"
    element.clear(keep_tail=True)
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


def _style_sheet(root: Element) -> dict[str, str]:
    """The page's own rules for one class or one id, as word processors export them."""
    sheet: dict[str, str] = defaultdict(str)
    for style in root.iter("style"):
        selectors: list[str] = []
        for text, brace in _CSS_TOKEN.findall(style.text or ""):
            if brace == "{":
                selectors.append(text)
            elif selectors:
                for selector in selectors.pop().split(","):
                    simple = _SIMPLE_SELECTOR.fullmatch(selector.strip())
                    if simple and not selectors:  # a rule within @media may not apply
                        sheet[simple[1]] = f"{sheet[simple[1]][-500:]};{text}"
    return dict(sheet)


def _style(element: Element, sheet: dict[str, str]) -> str:
    own = element.get("style", "")
    if not sheet or "display" in own:
        return own
    names = [f".{name}" for name in element.get("class", "").split()] + [f"#{element.get('id')}"]
    return ";".join([*(sheet[name] for name in names if name in sheet), own])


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
