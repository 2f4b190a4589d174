"""Outlook's .msg, made into the MIME message that it stands for."""

import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from io import BytesIO

from compressed_rtf import decompress
from olefile import OleFileIO
from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.domain.model import UnrecognizedCodePageError, UnsupportedEncodingError
from oxmsg.storage import Storage

from relis_gym.readers.files import READERS
from relis_gym.readers.mail import documents_of
from relis_gym.readers.office import damage_named
from relis_gym.readers.prose import tidy
from relis_gym.readers.source import Source, decode
from relis_gym.text.document import Document

# Properties and their types, by their numbers in [MS-OXPROPS].
_SUBJECT = 0x0037
_SUBMITTED = 0x0039
_DELIVERED = 0x0E06
_SENDER_NAME = 0x0C1A
_SENDER_ADDRESS = 0x0C1F
_SENDER_SMTP_ADDRESS = 0x5D01
_DISPLAY_TO = 0x0E04
_BODY = 0x1000
_RTF = 0x1009
_HTML = 0x1013
_CONTENT = 0x3701
_SHORT_NAME = 0x3704
_LONG_NAME = 0x3707
_MIME_TYPE = 0x370E
_CONTENT_ID = 0x3712
_CODE_PAGES = (0x3FFD, 0x3FDE)  # as it is saved, and as it was sent
_INTEGER = 0x0003
_TIME = 0x0040
_STRING8 = 0x001E
_UNICODE = 0x001F
_BINARY = 0x0102
_EMBEDDED = "__substg1.0_3701000D"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
# ASCII and Unicode tell nothing, and text that was sent in ISO-2022 is saved in Shift JIS.
_CHARSETS_OF_PAGE = {950: "big5", 1200: "", 20127: "", 50220: "sjis iso-2022-jp", 65001: ""}


class _Properties:
    """Found by their tags, since writers differ in the header and the padding around them."""

    def __init__(self, storage: Storage, outer_charsets: list[str]) -> None:
        self._storage = storage
        own: list[str] = []
        for page in (self.number(tag, _INTEGER) & 0xFFFF for tag in _CODE_PAGES):
            with suppress(UnrecognizedCodePageError, UnsupportedEncodingError):
                own += _CHARSETS_OF_PAGE.get(page, encoding_from_codepage(page)).split()
        self.charsets = own or outer_charsets

    def number(self, tag: int, kind: int) -> int:
        table = self._storage.properties_stream_bytes
        rows = (table[start : start + 16] for start in range(8, len(table), 8))
        row = next((row for row in rows if row.startswith(struct.pack("<HH", kind, tag))), b"")
        return int.from_bytes(row[8:], "little")

    def data(self, tag: int, kind: int = _BINARY) -> bytes:
        with suppress(KeyError):
            return self._storage.property_stream_bytes(tag, kind)
        return b""

    def text(self, tag: int) -> str:
        if narrow := (self.data(tag, _STRING8) or self.data(tag)).rstrip(b"\0"):
            return decode(narrow, *self.charsets)
        return self.data(tag, _UNICODE).decode("utf-16-le", "replace").rstrip("\0")


def read(source: Source) -> list[Document]:
    """The documents of an Outlook message and its attachments."""
    with damage_named("an Outlook message"), OleFileIO(BytesIO(source.data)) as file:
        message = _as_mime(Storage.from_ole(file), [])
    return list(documents_of(message, source))


def _as_mime(storage: Storage, outer_charsets: list[str]) -> EmailMessage:
    properties = _Properties(storage, outer_charsets)
    text = properties.text
    message = EmailMessage()
    # Within Exchange the address is a directory's name, which tells a reader nothing.
    addresses = [text(_SENDER_SMTP_ADDRESS), text(_SENDER_ADDRESS)]
    address = next((f"<{address}>" for address in addresses if "@" in address), "")
    name = text(_SENDER_NAME).replace('"', "")
    message["From"] = tidy(f'"{name}" {address}' if address else name.replace(",", ""))
    message["Subject"] = tidy(text(_SUBJECT))
    message.set_raw("To", text(_DISPLAY_TO))
    if sent := properties.number(_SUBMITTED, _TIME) or properties.number(_DELIVERED, _TIME):
        with suppress(OverflowError):
            message["Date"] = format_datetime(_EPOCH + timedelta(microseconds=sent // 10))
    if (body := text(_BODY)).strip():
        message.set_content(body)
    elif page := text(_HTML):
        message.set_content(page, subtype="html")
    elif rich := properties.data(_RTF):
        message.set_content(_from_rich_text(rich))
    for attached in storage.iter_attachment_storages():
        _attach(attached, message, properties.charsets)
    return message


def _from_rich_text(compressed: bytes) -> str:
    source = Source("its text", decompress(compressed), None, warn=lambda warning: None)
    return "\n\n".join(document.text for document in READERS[".rtf"](source))


def _attach(storage: Storage, message: EmailMessage, charsets: list[str]) -> None:
    properties = _Properties(storage, charsets)
    name = tidy(properties.text(_LONG_NAME) or properties.text(_SHORT_NAME)) or None
    kind = properties.text(_MIME_TYPE)
    if kind == "multipart/signed":  # the whole message, in MIME
        name = "signed.eml"
    embedded = next((inner for inner in storage.storages if inner.name == _EMBEDDED), None)
    is_picture_in_text = kind.startswith("image/") and properties.text(_CONTENT_ID)
    if embedded and any(stream.name.startswith("__properties") for stream in embedded.streams):
        message.add_attachment(_as_mime(embedded, charsets), filename=name)
    elif (content := properties.data(_CONTENT)) and not is_picture_in_text:
        message.add_attachment(content, "application", "octet-stream", filename=name)
