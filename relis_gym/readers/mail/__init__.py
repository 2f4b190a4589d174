"""Mail, one document per message: what its sender wrote, without history or signature."""

import re
from collections.abc import Iterator
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage

from relis_gym.readers.files import read_within, within
from relis_gym.readers.mail.forwards import Letter, with_forwarded
from relis_gym.readers.mail.headers import Headers
from relis_gym.readers.mail.parts import Attachment, contents, damage_named, headers_of, is_deleted
from relis_gym.readers.mail.replies import own_words
from relis_gym.readers.source import Source, Unpacked
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SENTENCES
from relis_gym.text.document import Document

_HEADER = rb"[!-9;-~]+:"
# Any line that starts with "From ", if mail's headers follow. Not every program escapes the others.
_ENVELOPE = re.compile(
    rb"^From(?: .*)?\r?\n(?=(?:%b.*\n|[ \t].*\n){0,200}?" % _HEADER
    + rb"(?i:from|date|subject|received|message-id|content-type):)",
    re.M,
)
_MAILBOX = re.compile(rb"From[ \r\n](?!:)")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.M)


def read(source: Source) -> list[Document]:
    data = source.data
    if b"\0" in data[:4] or b"\n" not in data:  # saved by an editor
        data = source.text().encode()
        source = replace(source, encoding=None)
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if _MAILBOX.match(data):
        return _read_mailbox(data, source)
    if not re.match(_HEADER, data):
        raise RelisError("it is not mail: it does not begin with headers")
    return list(documents_of(_parse(data), source))


def _read_mailbox(data: bytes, source: Source) -> list[Document]:
    messages = _ENVELOPE.split(data.partition(b"\n")[2])
    SENTENCES.check(len(messages))
    documents: list[Document] = []
    for number, escaped in enumerate(messages, 1):
        part = f"message={number}"
        try:
            message = _parse(_ESCAPED_FROM.sub(rb"\1", escaped))
            documents += [] if is_deleted(message) else _enclosed(message, source, part)
        except RelisError as error:
            source.skip(source.name_of(part), error)
    return documents


def _parse(data: bytes) -> EmailMessage:
    with damage_named():
        return message_from_bytes(data, policy=policy.default)


def documents_of(message: EmailMessage, source: Source) -> Iterator[Document]:
    """The message, then those that it forwards, then its attachments."""
    with damage_named():
        headers = headers_of(message)
        body, attachments = contents(message, source.encoding)
    yield from letter_documents(Letter(headers, body), source.name)
    for attachment in attachments:
        part = f"attachment={attachment.name}"
        try:
            yield from _attached(attachment, part, headers, source)
        except RelisError as error:
            source.skip(source.name_of(part), error)


def letter_documents(letter: Letter, name: str) -> Iterator[Document]:
    for headers, body in with_forwarded(letter):
        if text := own_words(body, headers):
            yield Document(
                text,
                name,
                title=headers.subject or None,
                author=headers.name or None,
                date=headers.day,
                label=headers.label,
            )


def _enclosed(message: EmailMessage, outer: Source, part: str) -> list[Document]:
    return [
        replace(document, source=outer.name, part="&".join(filter(None, [part, document.part])))
        for document in documents_of(message, within(outer, part, b""))
    ]


def _attached(
    attachment: Attachment, part: str, headers: Headers, source: Source
) -> list[Document]:
    if isinstance(attachment.content, EmailMessage):
        return _enclosed(attachment.content, source, part)
    source = replace(source, charset=attachment.charset)
    if not source.unpacked.files:  # outside an archive, one attachment does not use up another's
        source = replace(source, unpacked=Unpacked())
    return [
        replace(document, date=document.date or headers.day, label=document.label or headers.label)
        for document in read_within(source, part, attachment.content)
    ]
