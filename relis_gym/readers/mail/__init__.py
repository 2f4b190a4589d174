"""Mail, one document per message: what its sender wrote, without history or signature."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parseaddr, parsedate_to_datetime
from pathlib import PurePath

from relis_gym.readers.kinds import READERS
from relis_gym.readers.mail.replies import own_words, split_forwarded
from relis_gym.readers.prose import tidy, without_soft_hyphens
from relis_gym.readers.source import Source, decode
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SENTENCES
from relis_gym.text.document import Document

_ENVELOPE = re.compile(rb"^From \S+ .{0,40}\d\d:\d\d.{0,30}\n(?=[!-9;-~]+:)", re.M)
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.M)
_HEADER = re.compile(rb"[!-9;-~]+:")
_FLOWED = re.compile(r"^(?!>|-- $)(.*) \n(?=[^>\n])", re.M)
_FORWARD = re.compile(r"\W*(?:fwd?|wg|tr|rv)\s*:", re.I)
_HISTORY = (
    "//blockquote[@type='cite'] | //*[contains(@class, 'gmail_quote')]//blockquote"
    " | //blockquote[contains(@class, 'gmail_quote')] | //*[contains(@class, 'yahoo_quoted')]"
    " | //*[contains(@class, 'protonmail_quote')]"
)
_SIGNATURE = (
    "//*[contains(@class, 'gmail_signature') or contains(@class, 'moz-signature')"
    " or @id='Signature' or @id='signature' or @id='ms-outlook-mobile-signature']"
)


def read(source: Source) -> list[Document]:
    data = source.data
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\n" not in data:  # saved by an editor
        data = decode(data).encode()
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not data.startswith(b"From "):
        if not _HEADER.match(data):
            raise RelisError("it is not mail: it does not begin with headers")
        return list(_documents(data, source, None))
    messages = _ENVELOPE.split(b"From - 00:00\n" + data.partition(b"\n")[2])[1:]
    SENTENCES.check(len(messages))
    documents: list[Document] = []
    for number, message in enumerate(messages, 1):
        try:
            documents += _documents(_ESCAPED_FROM.sub(rb"\1", message), source, f"message={number}")
        except RelisError as error:
            source.warn(f"skipped message {number} of {source.name}: {error}")
    return documents


def _documents(data: bytes, source: Source, part: str | None) -> Iterator[Document]:
    try:
        message = message_from_bytes(data, policy=policy.default)
        letters = list(_letters(message, source))
    except RelisError:
        raise
    except Exception as error:  # the parser of headers has no error of its own
        raise RelisError("its headers or its parts are damaged") from error
    for headers, body in letters:
        if text := own_words(without_soft_hyphens(body), _name(headers)):
            date = _day(headers.get("date", ""))
            yield Document(
                text,
                source.name,
                part=part,
                title=headers.get("subject") or None,
                author=_name(headers) or None,
                date=date,
                label=", ".join(filter(None, [headers.get("from"), date])) or None,
            )


def _letters(message: EmailMessage, source: Source) -> Iterator[tuple[dict[str, str], str]]:
    """The headers and the body of a message, then of those that it forwards."""
    headers = {
        name: tidy(
            str(message.get(name, "")).encode(errors="surrogateescape").decode(errors="replace")
        )
        for name in ("from", "date", "subject")
    }
    if message.get_content_type() in {"multipart/encrypted", "application/pkcs7-mime"}:
        raise RelisError("it is encrypted")
    is_forward = _FORWARD.match(headers["subject"]) is not None
    body = _body(message, keep_history=is_forward)
    yield from split_forwarded(headers, body) if is_forward else [(headers, body)]
    for attachment in message.iter_attachments():
        name = attachment.get_filename() or ""
        if attachment.get_content_type() == "message/rfc822":
            yield from _letters(attachment.get_content(), source)
        elif PurePath(name).suffix.lower() in READERS:
            source.warn(f"the attachment {name!r} of {source.name} is not read; save it beside it")


def _body(message: EmailMessage, *, keep_history: bool) -> str:
    for preference in ("plain", "html"):
        part = message.get_body((preference,))
        payload = None if part is None else part.get_payload(decode=True)
        if part is None or not isinstance(payload, bytes) or not payload.strip():
            continue
        text = decode(payload, part.get_content_charset())
        if preference == "html":
            return _html_text(text, keep_history=keep_history)
        if str(part.get_param("format", "")).lower() == "flowed":
            adds_space = str(part.get_param("delsp", "")).lower() == "yes"
            return _FLOWED.sub(r"\1" if adds_space else r"\1 ", text)
        return text
    return ""


def _html_text(markup: str, *, keep_history: bool) -> str:
    from relis_gym.readers.markup import blocks, parse
    from relis_gym.readers.visible import keep_visible

    root = keep_visible(parse(markup))
    for element in root.xpath(_SIGNATURE):
        element.clear(keep_tail=True)
    for element in [] if keep_history else root.xpath(_HISTORY):
        element.clear(keep_tail=True)
        element.text = ">"
    return "\n\n".join(
        "- " * block.list_item + "\n".join(map(tidy, block.text.split("\n")))
        for block in blocks(root, all_cells=True)
    )


def _name(headers: dict[str, str]) -> str:
    name, address = parseaddr(headers.get("from", ""))
    return name or (address if "@" in address else headers.get("from", "").partition(" <")[0])


def _day(written: str) -> str | None:
    try:
        return parsedate_to_datetime(written).date().isoformat()
    except (ValueError, OverflowError):
        return None
