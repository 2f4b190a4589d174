"""The body paragraphs of a Word document."""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO

import docx

from relis_gym.readers.prose import Block, prose_text
from relis_gym.readers.source import Source
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import UNPACKED_SIZE
from relis_gym.text.document import Document

_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_HEADING = re.compile(r"heading (\d)|(?:sub)?title", re.I)
_NOT_PROSE = re.compile(r"bibliography|caption|code|macro|preformatted|^toc", re.I)
# Tracked insertions and links count; deletions and text boxes do not.
_RUNS = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"


def read(source: Source) -> list[Document]:
    if source.data.startswith(_OLE_MAGIC):
        raise RelisError("it is locked with a password, or in the old .doc format")
    try:
        with zipfile.ZipFile(BytesIO(source.data)) as archive:
            UNPACKED_SIZE.check(sum(entry.file_size for entry in archive.infolist()))
        return [Document(prose_text(_blocks(source.data)), source.name)]
    except RelisError:
        raise
    except Exception as error:  # zip, XML and python-docx each fail in ways of their own
        raise RelisError("it is damaged, or not a Word document") from error


def _blocks(data: bytes) -> Iterator[Block]:
    document = docx.Document(BytesIO(data))
    styles = {style.style_id: style.name or "" for style in document.styles}
    for paragraph in document.element.body.xpath("./w:p | ./w:sdt/w:sdtContent/w:p"):
        style = styles.get(paragraph.style, "")
        if not _NOT_PROSE.search(style):
            heading = _HEADING.fullmatch(style)
            text = "".join(run.text for run in paragraph.xpath(_RUNS))
            yield Block(text, int(heading[1] or 1) if heading else 0)
