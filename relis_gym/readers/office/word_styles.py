"""How Word shows a run or a paragraph, once its styles are taken into account."""

from collections.abc import Callable
from functools import cache

from relis_gym.readers import office
from relis_gym.readers.colours import (
    BLACK,
    SMALLEST_PRINT,
    WHITE,
    Colour,
    blank_on,
    blends_in,
    colour,
)
from relis_gym.readers.office import Element
from relis_gym.readers.prose import GAP
from relis_gym.readers.symbols import as_shown

Setting = Callable[..., str | None]  # from its name, and its attribute if that is not `val`

NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
W = f"{{{NAMESPACES['w']}}}"

_OFF = {None, "0", "false", "off"}
_NO_PAINT = {None, "auto", "none", "on"}
_LEAST_LIFT, _LONGEST_LIFTED = 5, 4  # half points, and characters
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
        run_style, paragraph_style = value(run, "rPr/rStyle"), value(paragraph, "pPr/pStyle")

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
        ink, highlight = colour(setting("color")), setting("highlight")
        if highlight not in _NO_PAINT:
            ink, paper = ink or BLACK, colour(highlight)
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
                fill, pattern = value(outer, path, "fill"), value(outer, path)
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
    behind, paragraphs = set(anchors), list(body.iter(f"{W}p")) if anchors else []
    return {
        near
        for place, paragraph in enumerate(paragraphs)
        if paragraph in behind
        for near in paragraphs[max(place - _PAGE_OF_PARAGRAPHS, 0) : place + _PAGE_OF_PARAGRAPHS]
    }
