"""A zip archive, read as the folder that it holds. Nothing is written to disk."""

import re
import stat
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo, is_zipfile

import chardet

from relis_gym.readers.files import is_visible, read_within
from relis_gym.readers.office import damage_named
from relis_gym.readers.source import ArchiveLimitError, Source
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document

# Flags of an entry.
_LOCKED = 0x1
_NAMED_IN_UTF8 = 0x800
# What macOS and Windows write names in, without saying so.
_NAME_ENCODINGS = ("utf-8", "cp850", "cp932", "cp949", "gb18030", "big5hkscs")
# In a misjudged name, a backslash before the extension is half of a character.
_SEPARATOR = re.compile(r"/|(?<![^ -~])\\|\\(?!\.)")


def read(source: Source) -> list[Document]:
    """The documents of every file in the archive."""
    with damage_named("a zip archive"):
        archive = ZipFile(BytesIO(source.data))
    names = _names(archive.infolist())
    entries = sorted((e for e, name in names.items() if _is_wanted(e, name)), key=names.__getitem__)
    source.unpacked.add(len(entries), sum(entry.file_size for entry in entries))
    if entries and all(entry.flag_bits & _LOCKED for entry in entries):
        raise RelisError("it is locked with a password")
    documents = []
    for entry in entries:
        part = f"file={names[entry]}"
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


def _names(entries: list[ZipInfo]) -> dict[ZipInfo, str]:
    """One name is too short to tell an encoding by, so all are judged together."""
    unmarked = (entry for entry in entries if not entry.flag_bits & _NAMED_IN_UTF8)
    raw = {entry: entry.orig_filename.encode("cp437") for entry in unmarked}
    encoding = chardet.detect(
        b"\n".join(name for name in raw.values() if not name.isascii()),
        include_encodings=_NAME_ENCODINGS,
        no_match_encoding="cp850",
        compat_names=False,
    )["encoding"]
    decoded = {entry: name.decode(encoding or "cp850", "replace") for entry, name in raw.items()}
    return {entry: _path(decoded.get(entry, entry.filename)) for entry in entries}


def _path(name: str) -> str:
    """A folder's ends in a slash."""
    *folders, last = _SEPARATOR.split(name)
    return "/".join([*(step for step in folders if step not in {"", ".", ".."}), last])


def _is_wanted(entry: ZipInfo, name: str) -> bool:
    is_file = name.rpartition("/")[2] and not stat.S_ISLNK(entry.external_attr >> 16)
    return bool(is_file) and all(map(is_visible, name.split("/")))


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
