"""reStructuredText, read as the page that it renders to."""

import re
from itertools import chain
from typing import Any

from docutils.core import publish_parts

from relis_gym.readers.markup import blocks, parse
from relis_gym.readers.prose import to_document
from relis_gym.readers.source import Source
from relis_gym.readers.visible import keep_visible
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document
from relis_gym.text.sentences import GAP, is_prose

# Sphinx adds roles and directives. Docutils would show the first raw, and drop the second.
_ROLE = re.compile(r"(?<![\w`]):(?!(?:math|su[bp]\w*):)[a-z][\w:+-]{0,40}:`[~!]?([^`]+)`")
_TARGET = re.compile(r"\s<[^<>]*>$")
_DIRECTIVE = re.compile(r"^( *)\.\. ([\w:-]+?)::(?!\S)(.*)(?:\n\1 +:[\w-]+:.*)*", re.M)
_NO_PROSE = re.compile(
    r"code.*|sourcecode|parsed-literal|doctest|test(?:code|output|setup)|ipython|math|plot|graphviz"
    r"|mermaid|toctree|autosummary|contents|index|meta|raw|(?:literal)?include|image|figure"
)
_KNOWN = re.compile(
    r"(?:csv-|list-)?table|attention|caution|danger|hint|important|note|tip|warning"
)
_UNSHOWN = ("admonition-title", "footnote", "footnote-reference", "citation", "docinfo")
_LONGEST_LINE = 10_000  # characters; Docutils gives up on the whole file past it
_SETTINGS: dict[str, Any] = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "embed_stylesheet": False,
    "syntax_highlight": "none",
    "line_length_limit": _LONGEST_LINE,
}


def read(source: Source) -> list[Document]:
    """One document, without code, comments or the addresses of links."""
    text = source.text().replace("\xa0", " ")
    text = _DIRECTIVE.sub(_known_directive, _ROLE.sub(_shown, text))
    if max(map(len, text.split("\n"))) > _LONGEST_LINE:
        raise RelisError(f"it has a line of over {_LONGEST_LINE:,} characters; rename it to .txt")
    try:
        page = publish_parts(text, writer="html5", settings_overrides=_SETTINGS)["html_body"]
    except RecursionError:
        raise RelisError("its lists or quotations are nested too deep") from None
    root = parse(page)
    for element in [*root.iter("pre"), *chain(*map(root.find_class, _UNSHOWN))]:
        element.clear(keep_tail=True)
        element.text = GAP
    return [to_document(blocks(keep_visible(root)), source.name)]


def _shown(role: re.Match[str]) -> str:
    return f"``{_TARGET.sub('', role[1])}``"


def _known_directive(found: re.Match[str]) -> str:
    """A comment in place of code, and a note around whatever else it holds."""
    indent, name, argument = found.groups()
    if _KNOWN.fullmatch(name):
        return found[0]
    if _NO_PROSE.fullmatch(name):
        return f"{indent}.. {name}"
    is_text = name in {"error", "seealso", "todo"} or is_prose(argument)  # no title or signature
    return f"{indent}.. note::{argument if is_text else ''}"
