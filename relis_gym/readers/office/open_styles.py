"""The XML and the styles of an OpenDocument file, be it text, slides or sheets."""

from lxml import etree

from relis_gym.readers import office
from relis_gym.readers.office import Element

Style = dict[str, str]

_TAG_OF_STYLE = {
    "Title": "h1",
    "Subtitle": "h2",
    "Preformatted_20_Text": "pre",
    "Caption": "figcaption",
    **{f"Heading_20_{level}": f"h{level}" for level in range(1, 7)},
}


def plain_names(part: bytes | None) -> Element:
    """Without namespaces, which here only sort the names into families."""
    root = office.parse_part(part or b"<none/>")
    etree.strip_elements(root, etree.Entity, etree.PI, with_tail=False)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        plain = attributes(element)
        element.attrib.clear()
        element.attrib.update(plain)
    return root


def attributes(element: Element) -> dict[str, str]:
    """By their names without namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


class Styles:
    def __init__(self, *parts: Element) -> None:
        self._elements = {style.get("name"): style for p in parts for style in p.iter("style")}
        self._styles: dict[str | None, Style] = {None: {}}

    def __getitem__(self, name: str | None) -> Style:
        """Its settings and its parents', with the HTML tag that its name stands for."""
        if name not in self._styles:
            settings = self._styles[name] = {}  # styles may be based on each other
            if (style := self._elements.get(name)) is not None:
                settings |= self[style.get("parent-style-name")]
                for group in style:
                    settings |= group.attrib
            if settings.get("use-window-font-color") == "true":
                settings["color"] = "auto"
            if name in _TAG_OF_STYLE:
                settings["tag"] = _TAG_OF_STYLE[name]
        return self._styles[name]


def is_struck(style: Style, unless_stated: bool = False) -> bool:
    lines = {style.get(f"text-line-through-{part}") for part in ("style", "type")} - {None}
    return "none" not in lines if lines else unless_stated
