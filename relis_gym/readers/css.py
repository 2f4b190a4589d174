"""As much of a page's own CSS as decides whether its text can be seen."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from relis_gym.readers.colours import BLACK, SMALLEST_PRINT, WHITE, Colour, blends_in, colour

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
