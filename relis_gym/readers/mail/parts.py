"""The text and the attachments of a MIME message, as a mail program shows them."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email import policy
from email.message import EmailMessage
from typing import Any, NamedTuple

from relis_gym.readers.mail.bodies import from_flowed, from_html, from_plain
from relis_gym.readers.mail.headers import Headers, plain_sender
from relis_gym.readers.prose import tidy
from relis_gym.readers.source import codec_of, decode
from relis_gym.support.errors import RelisError
from relis_gym.text.document import normalise_lines

_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
# Signatures, keys, visiting cards, invitations and delivery reports, which are for programs.
_MACHINERY = re.compile(
    r"application/(?:(?:x-)?pkcs7-signature|pgp-\w+|applefile|ics)|message/.*(?:status|notification)"
    r"|text/(?:calendar|(?:x-)?vcard|directory|rfc822-headers|x-amp-html|watch-html)"
)
_MACHINERY_SUFFIXES = (".asc", ".ics", ".p7s", ".vcf")
# Programs declare these without looking, or without saying which byte comes first.
_DEFAULT_CODECS = {"utf-8", "cp1252", "utf-16-le"}
_DEFAULT_CHARSETS = {"utf-8", "us-ascii", "utf-16"}
_ARMOUR = "-----BEGIN PGP MESSAGE-----"
# Thunderbird's flags for a message that stays in the file until the folder is compacted.
_DELETED = {"x-mozilla-status": 0x0008, "x-mozilla-status2": 0x00200000}


class Attachment(NamedTuple):
    name: str
    content: bytes | EmailMessage
    charset: str | None = None


@contextmanager
def damage_named() -> Iterator[None]:
    try:
        yield
    except (RelisError, MemoryError):
        raise
    except Exception as error:  # the parsers have no error of their own
        raise RelisError("its headers or its parts are damaged") from error


def headers_of(message: EmailMessage) -> Headers:
    def value(name: str) -> str:
        return _readable(str(message.get(name, "")))

    # As written, since parsing a long list of addresses takes longer than all the rest.
    recipients = [text for name, text in message.raw_items() if name.lower() in {"to", "cc"}]
    written = next((text for name, text in message.raw_items() if name.lower() == "from"), "")
    # The parser of addresses drops a name in brackets.
    unparsed = _readable(str(policy.default.header_fetch_parse("comments", str(written))))
    sender = plain_sender(unparsed) or value("from")
    date = value("date") or value("sent")
    return Headers(sender, date, value("subject"), " ".join(map(str, recipients)))


def _readable(header: str) -> str:
    return tidy(header.encode(errors="surrogateescape").decode(errors="replace"))


def is_deleted(message: EmailMessage) -> bool:
    """Whether the mail program no longer shows this message of its mailbox."""
    with suppress(ValueError):
        return any(int(message.get(name, "0"), 16) & flag for name, flag in _DELETED.items())
    return False


def contents(message: EmailMessage, encoding: str | None) -> tuple[str, list[Attachment]]:
    texts: list[str] = []
    attachments: list[Attachment] = []
    for part in _shown_parts(message):
        kind, name = part.get_content_type(), tidy(part.get_filename() or "")
        number = len(attachments) + 1
        if kind in _ENCRYPTED:
            raise RelisError("it is encrypted, or signed in a form that hides its text")
        if kind in {"message/rfc822", "message/global"}:
            attachments.append(Attachment(name or str(number), part.get_payload(0)))
        elif _is_text(part):
            texts.append(_text(part, encoding))
        elif not _is_decoration(part, name):
            name = name or f"{number}{mimetypes.guess_extension(kind) or ''}"
            label = part.get_content_charset()
            charset = None if label in _DEFAULT_CHARSETS else label
            attachments.append(Attachment(name, part.get_payload(decode=True) or b"", charset))
    body = "\n\n".join(texts)
    if body.lstrip().startswith(_ARMOUR):
        raise RelisError("it is encrypted")
    return body, attachments


def _shown_parts(part: Any) -> list[Any]:
    if part.get_content_maintype() != "multipart" or part.get_content_type() in _ENCRYPTED:
        return [part]
    if not part.is_multipart():
        raise RelisError("its parts are damaged: their boundary is missing")
    children = [_shown_parts(child) for child in part.get_payload()]
    if part.get_content_subtype() != "alternative":
        return [shown for child in children for shown in child]
    # Apple Mail puts attachments into the HTML alternative alone.
    others = [shown for child in children for shown in child if not _is_text(shown)]
    versions = [list(filter(_is_text, child)) for child in children]
    return _best_version(versions) + others


def _best_version(versions: list[list[Any]]) -> list[Any]:
    """The plain text, unless it is empty or only points to the HTML."""
    filled = [
        version for version in versions if any(part.get_payload().strip() for part in version)
    ]
    filled.sort(key=lambda version: version[0].get_content_subtype() != "plain")
    if len(filled) > 1 and _points_to_html(filled[0]):
        return filled[1]
    return filled[0] if filled else []


def _points_to_html(version: list[Any]) -> bool:
    text = b" ".join(part.get_payload(decode=True) for part in version)
    return (
        len(text) < 400 and re.search(rb"(?i)\bhtml\b(?<![./]html)|\bbrowser\b", text) is not None
    )


def _is_text(part: Any) -> bool:
    is_file = part.is_attachment() or part.get_filename()
    return part.get_content_type() in {"text/plain", "text/html"} and not is_file


def _is_decoration(part: Any, name: str) -> bool:
    """A picture within the text is a logo or an illustration. An attached one may be a scan."""
    is_picture = part.get_content_maintype() == "image" or re.fullmatch(r"image\d+\.\w+", name)
    is_machinery = _MACHINERY.fullmatch(part.get_content_type())
    is_inline = not part.is_attachment() or name.startswith("image0")
    return bool(is_machinery or name.endswith(_MACHINERY_SUFFIXES) or (is_picture and is_inline))


def _text(part: Any, encoding: str | None) -> str:
    if str(part["content-transfer-encoding"]).lower() == "quoted-printable":
        _remove_padding(part)
    payload, label = part.get_payload(decode=True) or b"", part.get_content_charset()
    codec = codec_of(label)
    if codec is None or codec in _DEFAULT_CODECS:
        text = decode(payload, label, encoding=encoding)
    else:
        text = normalise_lines(payload.decode(codec, errors="replace"))
    if part.get_content_subtype() == "html":
        return from_html(text)
    if str(part.get_param("format", "")).lower() == "flowed":
        text = from_flowed(text, adds_space=str(part.get_param("delsp", "")).lower() == "yes")
    return from_plain(text)


def _remove_padding(part: Any) -> None:
    """Python does not ignore the spaces that a relay may add after a line's closing `=`."""
    written = part.get_payload()
    if written.isascii():
        part.set_payload(re.sub(r"=[ \t]+(?=\r?\n)", "=", written))
