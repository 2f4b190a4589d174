"""EPUB: the pages of its spine, each read as HTML, without the contents and the front matter."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from relis_gym.readers import office
from relis_gym.readers.markup import Element, blocks, parse_page
from relis_gym.readers.prose import Block, iso_date, to_document, unless_placeholder, word_set
from relis_gym.readers.source import Source
from relis_gym.readers.visible import keep_visible
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import UNPACKED_SIZE
from relis_gym.text.document import Document

_TEXT_PARTS = (".xml", ".opf", ".xhtml", ".html", ".htm", ".css")
_NOT_THE_TEXT = word_set(
    "bibliography colophon copyright-page cover endnote endnotes footnote footnotes imprint index "
    "landmarks loi lot noteref rearnote rearnotes title-page titlepage toc"
)
_MARKS_PAGE = re.compile(r"page[-_]?(?:break|num|no\b)", re.I)
_PAGE_NUMBER = re.compile(
    r"\W*(?:[^\W\d]{1,6}\.? ?)?\d{1,4}\W*|\W*(?:pg?\.? |page )?[ivxlc]+\W*", re.I
)


def read(source: Source) -> list[Document]:
    """The text of an EPUB book."""
    with office.damage_named("an EPUB book"):
        parts = office.unpack(source.data, "Office", _TEXT_PARTS)
        container = office.parse_part(parts["META-INF/container.xml"])
        path = container.find(".//{*}rootfile").get("full-path")
        package = office.parse_part(parts[path])
        names = list(dict.fromkeys(_spine(package, path)))
        locks = office.parse_part(parts.get("META-INF/encryption.xml") or b"<none/>")
        if any(unquote(lock.get("URI", "")) in names for lock in locks.iter("{*}CipherReference")):
            raise RelisError("it is locked with DRM")
        book = _Book(parts)
        found = [b._replace(page=n) for n, name in enumerate(names) for b in book.blocks(name)]
    if missing := [name for name in names if name not in parts]:
        source.warn(f"{source.name} lacks its sections {', '.join(missing)}")
    document = to_document(
        found,
        source.name,
        paged=True,
        page_word="section",
        author=package.findtext(".//{*}creator"),
        date=iso_date(package.findtext(".//{*}date")),
    )
    # Under the book's title, the first heading is a chapter's.
    title = unless_placeholder(package.findtext(".//{*}title"))
    return [replace(document, title=title or document.title)]


def _resolve(base: str, link: str) -> str:
    relative = unquote(link.partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), relative))


def _spine(package: Element, path: str) -> Iterator[str]:
    items = {item.get("id"): item for item in package.iter("{*}item")}
    guide = package.iter("{*}reference")
    apart = {page.get("href") for page in guide if page.get("type") in _NOT_THE_TEXT}
    for entry in package.iter("{*}itemref"):
        if (item := items.get(entry.get("idref"))) is not None and entry.get("linear") != "no":
            is_contents = "nav" in item.get("properties", "").split()
            if not is_contents and item.get("href") not in apart:
                yield _resolve(path, item.get("href"))


def _is_page_number(element: Element) -> bool:
    """The same marks are put on a paragraph that opens a page, so its text decides."""
    marks = " ".join(element.get(name, "") for name in ("epub-type", "role", "class"))
    return bool(_MARKS_PAGE.search(marks) and _PAGE_NUMBER.fullmatch(element.text_content()))


class _Book:
    def __init__(self, parts: dict[str, bytes]) -> None:
        self._parts = parts
        self._styled = 0  # bytes; each section takes a copy of its style sheets

    def blocks(self, name: str) -> list[Block]:
        root = parse_page(self._parts.get(name, b""))
        for link in root.xpath("//link[contains(@rel, 'stylesheet')]"):
            sheet = self._parts.get(_resolve(name, link.get("href", "")), b"")
            self._styled += len(sheet)
            UNPACKED_SIZE.check(self._styled)
            link.tag = "style"
            link.text = " ".join(sheet.decode("latin-1").split())
        for element in root.xpath("//*[@epub-type or @role or @class]"):
            if _is_page_number(element) or _NOT_THE_TEXT & set(
                element.get("epub-type", "").split()
            ):
                element.set("hidden", "")
        return blocks(keep_visible(root))
