"""Mail, one document per message: what its sender wrote, without history or signature."""

import re
from collections.abc import Iterator
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage

from relis_gym.readers.files import read_within, within
from relis_gym.readers.mail.headers import Headers, copied_headers
from relis_gym.readers.mail.mime import (
    Attachment,
    contents,
    damage_named,
    from_plain,
    headers_of,
    is_deleted,
)
from relis_gym.readers.mail.replies import Letter, own_words, with_forwarded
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
    """The documents of one message, or of a whole mailbox."""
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
    """One for the message, and one for each that it passes on."""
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


# Mail that was saved as text, or pasted into a file.

_MIME = re.compile(
    r"(?:(?:[!-9;-~]+:|[ \t]).*\n){0,300}?(?:MIME-Version|Message-ID|Received|Content-Type):", re.I
)


def read_if_mail(text: str, source: Source) -> list[Document] | None:
    """The messages of a text that opens with mail headers, and else None."""
    text = text.lstrip()
    if _MIME.match(text) and re.search("^From:", text, re.M):
        return read(source)
    if not copied_headers(text[:10_000].split("\n"), 0):
        return None
    letters = _letters(text.split("\n"))
    return [
        document
        for headers, body in letters
        for document in letter_documents(Letter(headers, from_plain(body)), source.name)
    ]


def _letters(lines: list[str]) -> list[Letter]:
    """A file may hold several messages, one after another."""
    starts: list[tuple[int, int, Headers]] = []
    place = 0
    while place < len(lines):
        headers, end = copied_headers(lines, place) or (None, place + 1)
        # Outlook sets a tab after the headers that it saves, and a space in those that it quotes.
        is_saved = ":\t" in lines[place]
        if headers and (not starts or is_saved or not _is_quoted_by(starts[-1][2], headers)):
            starts.append((place, end, headers))
        place = end
    stops = [start for start, _, _ in starts[1:]] + [len(lines)]
    return [
        Letter(headers, "\n".join(lines[end:stop]))
        for (_, end, headers), stop in zip(starts, stops, strict=True)
    ]


def _is_quoted_by(own: Headers, other: Headers) -> bool:
    is_later = own.day and other.day and other.day > own.day
    return own.subject.casefold() != own.topic == other.topic and not is_later
