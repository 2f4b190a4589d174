"""A zip archive, read as the folder that it holds. Nothing is written to disk."""

import stat
from contextlib import suppress
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo, is_zipfile

from relis_gym.readers.files import is_visible, read_within
from relis_gym.readers.office import damage_named
from relis_gym.readers.source import ArchiveLimitError, Source
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document

_LOCKED, _NAMED_IN_UTF8 = 0x1, 0x800  # flags of an entry


def read(source: Source) -> list[Document]:
    with damage_named("a zip archive"):
        archive = ZipFile(BytesIO(source.data))
    entries = sorted(filter(_is_wanted, archive.infolist()), key=_name)
    source.unpacked.add(len(entries), sum(entry.file_size for entry in entries))
    if entries and all(entry.flag_bits & _LOCKED for entry in entries):
        raise RelisError("it is locked with a password")
    documents = []
    for entry in entries:
        part = f"file={_name(entry)}"
        try:
            data = _unpack(archive, entry)
            if not part.lower().endswith(".zip"):
                source.unpacked.add(0, _size_of_parts(data))
            documents += read_within(source, part, data)
        except ArchiveLimitError:
            raise
        except RelisError as error:
            source.skip(source.name_of(part), error)
    return documents


def _name(entry: ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _NAMED_IN_UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 and does not say so
            name = name.encode("cp437").decode()
    steps = name.replace("\\", "/").split("/")
    return "/".join(step for step in steps if step not in {"", ".", ".."})


def _is_wanted(entry: ZipInfo) -> bool:
    is_file = not (entry.filename.endswith(("/", "\\")) or stat.S_ISLNK(entry.external_attr >> 16))
    return is_file and all(map(is_visible, _name(entry).split("/")))


def _unpack(archive: ZipFile, entry: ZipInfo) -> bytes:
    if entry.flag_bits & _LOCKED:
        raise RelisError("it is locked with a password")
    # With any other method, Python unpacks past the stated size before it notices.
    if entry.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
        raise RelisError("it is compressed by a rare method; unpack the archive first")
    with damage_named("a file of the archive"), archive.open(entry) as file:
        return file.read(entry.file_size)


def _size_of_parts(data: bytes) -> int:
    """An Office file is an archive too, and many of them could each stay just under the limit."""
    if not is_zipfile(BytesIO(data)):
        return 0
    with damage_named("a zip archive"), ZipFile(BytesIO(data)) as archive:
        return sum(max(0, entry.file_size - entry.compress_size) for entry in archive.infolist())
