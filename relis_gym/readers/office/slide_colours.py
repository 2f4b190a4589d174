"""The colours of a slide's text, and of what lies behind a shape."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pptx.opc.constants import RELATIONSHIP_TYPE

from relis_gym.readers import office
from relis_gym.readers.colours import WHITE, Colour, colour
from relis_gym.readers.office import Element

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
