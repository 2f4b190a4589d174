"""What the files of Office, OpenDocument and EPUB share: a zip archive of XML parts."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from lxml import etree

from relis_gym.readers.files import READERS, refuse_unsupported
from relis_gym.readers.prose import iso_date
from relis_gym.readers.source import Source
from relis_gym.readers.typography import Colour, as_exponent, bracketed, colour
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import UNPACKED_SIZE
from relis_gym.text.document import Document

Element = Any

OLE_MAGIC = b"\xd0\xcf\x11\xe0"
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

_XML_PARTS = (".xml", ".rels", ".bin")
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_SUFFIX_OF_PART = {"word/": ".docx", "ppt/": ".pptx", "xl/": ".xlsx"}
_SUFFIX_OF_MIME_TYPE = {
    b"spreadsheet": ".ods",
    b"text": ".odt",
    b"presentation": ".odp",
    b"epub+zip": ".epub",
}


def read(source: Source) -> list[Document]:
    """An archive without a telling name, by what it holds."""
    with damage_named("a zip archive"), zipfile.ZipFile(BytesIO(source.data)) as archive:
        names = archive.namelist()
        mime_type = archive.open("mimetype").read(100) if "mimetype" in names else b""
    suffixes = [s for part, s in _SUFFIX_OF_PART.items() if any(n.startswith(part) for n in names)]
    suffixes += [s for ending, s in _SUFFIX_OF_MIME_TYPE.items() if mime_type.endswith(ending)]
    suffix = next(iter(suffixes), ".zip")
    refuse_unsupported(suffix)
    return READERS[suffix](source)


@contextmanager
def damage_named(kind: str) -> Iterator[None]:
    """Turn any error of a library into one that says that the file is no `kind`."""
    try:
        yield
    except (RelisError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # zip, XML and a panic in Rust each fail in a way of their own
        raise RelisError(f"it is damaged, or not {kind}") from error


def unpack(data: bytes, old_suffix: str, kinds: tuple[str, ...] = _XML_PARTS) -> dict[str, bytes]:
    """Each part, with pictures emptied and Strict namespaces turned into the usual ones."""
    if data.startswith(OLE_MAGIC):
        raise RelisError(f"it is locked with a password, or in the old {old_suffix} format")
    with zipfile.ZipFile(BytesIO(data)) as archive:
        wanted = [e for e in archive.infolist() if e.filename.lower().endswith(kinds)]
        UNPACKED_SIZE.check(sum(entry.file_size for entry in wanted))
        parts = dict.fromkeys(archive.namelist(), b"")
        for entry in wanted:
            with archive.open(entry) as file:  # the size that it states is all that is unpacked
                part = file.read(entry.file_size)
            parts[entry.filename] = _STRICT.sub(
                rb"http://schemas.openxmlformats.org/\1/2006/", part
            )
    if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
        raise RelisError("it is locked with a password")
    return parts


def repack(parts: dict[str, bytes]) -> BytesIO:
    """The parts as a zip archive in memory."""
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return file


def parse_part(part: bytes) -> Element:
    """The tree of an XML part. No entity is resolved."""
    return etree.fromstring(part, etree.XMLParser(resolve_entities=False, remove_comments=True))


def properties(parts: dict[str, bytes]) -> dict[str, Any]:
    """The title, author and date that an Office file records."""
    core = parse_part(parts.get("docProps/core.xml") or b"<none/>")
    return {
        "title": core.findtext("{*}title"),
        "author": core.findtext("{*}creator") or None,
        "date": iso_date(core.findtext("{*}modified") or core.findtext("{*}created")),
    }


def theme_colours(theme: bytes) -> dict[str, Colour | None]:
    """By their names, such as `lt1` and `accent2`."""
    entries = parse_part(theme or b"<none/>").iterfind(".//{*}clrScheme/*/*")
    return {
        etree.QName(entry.getparent()).localname: colour(entry.get("lastClr") or entry.get("val"))
        for entry in entries
    }


def formula(element: Element) -> str:
    """Office's mathematics on one line."""
    name = element.tag.removeprefix(MATH)
    if name == "t":
        return element.text or ""
    children = [(child.tag.removeprefix(MATH), formula(child)) for child in element]
    part = dict(children)
    lower = f"_{bracketed(part['sub'])}" if part.get("sub") else ""
    upper = as_exponent(part["sup"]) if part.get("sup") else ""

    def sign(setting: str, default: str) -> str:
        chosen = element.find(f"{MATH}{name}Pr/{MATH}{setting}")
        return default if chosen is None else chosen.get(f"{MATH}val", default)

    match name:
        case "f":
            return f"{bracketed(part.get('num', ''))}/{bracketed(part.get('den', ''))}"
        case "sSup" | "sSub" | "sSubSup":
            return part.get("e", "") + lower + upper
        case "nary":
            return f"{sign('chr', '∫')}{lower}{upper} {part.get('e', '')}"
        case "rad":
            return f"{as_exponent(part.get('deg', ''))}√{bracketed(part.get('e', ''))}"
        case "func":
            return f"{part.get('fName', '')} {part.get('e', '')}"
        case "d":
            terms = sign("sepChr", "|").join(text for tag, text in children if tag == "e")
            return sign("begChr", "(") + terms + sign("endChr", ")")
    return "".join(text for _, text in children)
