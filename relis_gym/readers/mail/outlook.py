"""Outlook's .msg, made into the MIME message that it stands for."""

from email.message import EmailMessage
from email.utils import format_datetime
from io import BytesIO

from compressed_rtf import decompress
from olefile import OleFileIO
from oxmsg.attachment import Attachment
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from relis_gym.readers.kinds import READERS
from relis_gym.readers.mail import documents_of
from relis_gym.readers.office import damage_named
from relis_gym.readers.prose import tidy
from relis_gym.readers.source import Source, decode
from relis_gym.text.document import Document

# Properties, by their numbers in [MS-OXPROPS].
_SUBJECT, _SUBMITTED, _DELIVERED = 0x0037, 0x0039, 0x0E06
_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP_ADDRESS = 0x0C1A, 0x0C1F, 0x5D01
_DISPLAY_TO, _BODY, _RTF, _HTML = 0x0E04, 0x1000, 0x1009, 0x1013
_SHORT_NAME, _CONTENT_ID = 0x3704, 0x3712
_EMBEDDED = "__substg1.0_3701000D"


def read(source: Source) -> list[Document]:
    with damage_named("an Outlook message"), OleFileIO(BytesIO(source.data)) as file:
        message = _as_mime(Storage.from_ole(file))
    return list(documents_of(message, source))


def _as_mime(storage: Storage) -> EmailMessage:
    # Properties of 16 bytes follow a header of 32. Most writers give an enclosed message 24.
    header_size = 24 if len(storage.properties_stream_bytes) % 16 else 32
    properties = Properties(storage, header_size)

    def text(number: int) -> str:
        return (properties.str_prop_value(number) or "").rstrip("\0")

    message = EmailMessage()
    # Within Exchange the address is a directory's name, which tells a reader nothing.
    addresses = [text(_SENDER_SMTP_ADDRESS), text(_SENDER_ADDRESS)]
    address = next((f"<{address}>" for address in addresses if "@" in address), "")
    name = text(_SENDER_NAME).replace('"', "")
    message["From"] = tidy(f'"{name}" {address}' if address else name.replace(",", ""))
    message["Subject"] = tidy(text(_SUBJECT))
    message.set_raw("To", text(_DISPLAY_TO))
    if sent := properties.date_prop_value(_SUBMITTED) or properties.date_prop_value(_DELIVERED):
        message["Date"] = format_datetime(sent)
    page = properties.binary_prop_value(_HTML)
    if text(_BODY).strip():
        message.set_content(text(_BODY))
    elif page or text(_HTML):
        message.set_content(decode(page) if page else text(_HTML), subtype="html")
    elif rich := properties.binary_prop_value(_RTF):
        message.set_content(_from_rich_text(rich))
    for attached in storage.iter_attachment_storages():
        _attach(attached, message)
    return message


def _from_rich_text(compressed: bytes) -> str:
    source = Source("its text", decompress(compressed), None, warn=lambda warning: None)
    return "\n\n".join(document.text for document in READERS[".rtf"](source))


def _attach(storage: Storage, message: EmailMessage) -> None:
    attachment = Attachment(storage)
    written = attachment.file_name or attachment.properties.str_prop_value(_SHORT_NAME) or ""
    name = tidy(written.rstrip("\0")) or None
    kind = (attachment.mime_type or "").rstrip("\0")
    embedded = next((inner for inner in storage.storages if inner.name == _EMBEDDED), None)
    content_id = attachment.properties.str_prop_value(_CONTENT_ID)
    is_picture_in_text = kind.startswith("image/") and content_id
    if embedded and any(stream.name.startswith("__properties") for stream in embedded.streams):
        message.add_attachment(_as_mime(embedded), filename=name)
    elif attachment.file_bytes and kind == "multipart/signed":  # the whole message, in MIME
        message.add_attachment(
            attachment.file_bytes, "application", "octet-stream", filename="signed.eml"
        )
    elif attachment.file_bytes and not is_picture_in_text:
        message.add_attachment(attachment.file_bytes, "application", "octet-stream", filename=name)
