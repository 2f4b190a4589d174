"""The text and the attachments of a MIME message, as a mail program shows them."""

import html
import mimetypes
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email import policy
from email.message import EmailMessage
from typing import Any, NamedTuple

from relis_gym.readers.mail.headers import Headers, plain_sender
from relis_gym.readers.prose import tidy, without_soft_hyphens
from relis_gym.readers.source import codec_of, decode
from relis_gym.readers.typography import without_unspaced_wraps
from relis_gym.support.errors import RelisError
from relis_gym.text.document import normalise_lines
from relis_gym.text.sentences import GAP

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
    """Turn any error of the mail parser into one that names the damage."""
    try:
        yield
    except (RelisError, MemoryError):
        raise
    except Exception as error:  # the parsers have no error of their own
        raise RelisError("its headers or its parts are damaged") from error


def headers_of(message: EmailMessage) -> Headers:
    """The sender, recipients, date and subject of a MIME message, decoded."""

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
    """The text that a mail program shows, and the attachments."""
    texts: list[str] = []
    attachments: list[Attachment] = []
    for part in _shown_parts(message):
        kind = part.get_content_type()
        name = tidy(part.get_filename() or "")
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
    payload = part.get_payload(decode=True) or b""
    label = part.get_content_charset()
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


# Every form of a message's text as plain lines, with `>` before those that it quotes.

_HISTORY = (
    "//blockquote[@type='cite'] | //*[contains(@class, 'gmail_quote')]//blockquote"
    " | //blockquote[contains(@class, 'gmail_quote')] | //blockquote[@id='blockquote_zmail']"
    " | //blockquote[contains(@class, 'protonmail_quote')]"
)
_SIGNATURE = (
    "//*[contains(@class, 'gmail_signature') or contains(@class, 'moz-signature')"
    " or @id='Signature' or @id='signature' or @id='ms-outlook-mobile-signature']"
)
_COPIED_HEADERS = "//table[contains(@class, 'moz-email-headers-table')]"
_PAGE = re.compile(
    r"\s*<(?:!doctype html|html|body|head|div|p|table)\b[^<>]*>(?=.*</\w)", re.I | re.S
)
_ELEMENT = re.compile(r"<(a|b|em|font|i|span|strong|u)(?: [^<>]*=[^<>]*)?>([^<>]*)</\1>", re.I)
_BREAK = re.compile(r"<br ?/?>\n?", re.I)
_PARAGRAPH = re.compile(r"<(p|div)(?: [^<>]*=[^<>]*)?>([^<>]*)</\1>", re.I)
_ENTITY = re.compile(r"&(?:amp|nbsp|quot|apos|lt|gt|[lr][sd]quo|[mn]dash|hellip|zwnj|#x?\w{2,5});")
_ADDRESS = r"(?:https?://|mailto:|tel:|file:|cid:)"
# A link's target after its text, as Outlook, Gmail and newsletters write it, and a picture's place.
_LINK_TARGET = re.compile(
    rf"(?<=[^\s:])[ \n]?<{_ADDRESS}[^<>]{{0,2000}}>"
    rf"|(?<=\S) ?(?:\[http\S*\]|\( {_ADDRESS}\S* \))"
    rf"|^<{_ADDRESS}[^<>\s]*>|\[(?:cid|image):[^\[\]\n]*\]|[\u200b\ufeff\ufffc]",
    re.M,
)
_MARKDOWN_LINK = re.compile(rf"\[([^\[\]\n]+)\]\({_ADDRESS}[^()\s]*\)")
# Gmail writes bold as *bold*. A product such as 2*3*4 has no space before its first star.
_EMPHASIS = re.compile(r"(?<![^\s(\"“])(\*{1,2})(\w(?:[^*\n]|\n(?!\n)){0,200}?)(?<=\S)\1(?![\w*])")
_CLEAR_SIGNED = re.compile(
    r"^-----BEGIN PGP SIGNED MESSAGE-----\n(?:Hash: .*\n)*|^-----BEGIN PGP SIGNATURE-----\n[\s\S]*",
    re.M,
)


def from_plain(text: str) -> str:
    """A plain body, without the markup that has strayed into it."""
    if _PAGE.match(text):
        return from_html(text)
    text = _ELEMENT.sub(r"\2", _ELEMENT.sub(r"\2", text))  # a link may be bold
    text = _PARAGRAPH.sub("\n\n\\2\n\n", _BREAK.sub("\n", text))
    text = _LINK_TARGET.sub("", _MARKDOWN_LINK.sub(r"\1", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _EMPHASIS.sub(r"\2", text))
    return without_unspaced_wraps(without_soft_hyphens(_CLEAR_SIGNED.sub("", text)))


def from_flowed(text: str, *, adds_space: bool) -> str:
    """RFC 3676: a space at a line's end joins the next, and one at its start escapes a `>`."""
    pieces: list[str] = []
    open_quotes = None  # the marks of a line that goes on
    for written in text.split("\n"):
        line = written.lstrip(">")
        quotes = written.removesuffix(line)
        line = line.removeprefix(" ")
        if quotes != open_quotes or not line or line == "-- ":
            pieces.append(f"\n{quotes} " if quotes else f"\n{GAP * line.startswith('>')}")
        goes_on = line.endswith(" ") and line != "-- "
        pieces.append(line[:-1] if goes_on and adds_space else line)
        open_quotes = quotes if goes_on else None
    return "".join(pieces)


def from_html(markup: str) -> str:
    """An HTML body as plain lines, without its marked signature."""
    from relis_gym.readers.markup import parse, placed_blocks
    from relis_gym.readers.visible import keep_visible

    root = keep_visible(parse(markup))
    for element in root.xpath(_SIGNATURE):
        element.clear(keep_tail=True)
    for cell in root.xpath(f"{_COPIED_HEADERS}//*[self::th or self::td]"):
        cell.tag = "span"
        cell.tail = " "
    for link in root.xpath("//a[starts-with(@href, 'mailto:')]"):  # "From: <link>" is no menu
        link.tag = "span"
    depths = Counter(inner for element in root.xpath(_HISTORY) for inner in element.iter())
    paragraphs = []
    for block, owner, _ in placed_blocks(root, all_cells=True):
        lines = map(tidy, ("- " * block.list_item + block.text).split("\n"))
        paragraphs.append("\n".join("> " * depths[owner] + line for line in lines))
    return "\n\n".join(paragraphs)
