"""Every form of a message's text as plain lines, with `>` before those that it quotes."""

import html
import re
from collections import Counter

from relis_gym.readers.prose import GAP, tidy, without_soft_hyphens
from relis_gym.readers.wrapping import without_unspaced_wraps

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
        quotes, line = written.removesuffix(line), line.removeprefix(" ")
        if quotes != open_quotes or not line or line == "-- ":
            pieces.append(f"\n{quotes} " if quotes else f"\n{GAP * line.startswith('>')}")
        goes_on = line.endswith(" ") and line != "-- "
        pieces.append(line[:-1] if goes_on and adds_space else line)
        open_quotes = quotes if goes_on else None
    return "".join(pieces)


def from_html(markup: str) -> str:
    from relis_gym.readers.markup import parse, placed_blocks
    from relis_gym.readers.visible import keep_visible

    root = keep_visible(parse(markup))
    for element in root.xpath(_SIGNATURE):
        element.clear(keep_tail=True)
    for cell in root.xpath(f"{_COPIED_HEADERS}//*[self::th or self::td]"):
        cell.tag, cell.tail = "span", " "
    for link in root.xpath("//a[starts-with(@href, 'mailto:')]"):  # "From: <link>" is no menu
        link.tag = "span"
    depths = Counter(inner for element in root.xpath(_HISTORY) for inner in element.iter())
    paragraphs = []
    for block, owner, _ in placed_blocks(root, all_cells=True):
        lines = map(tidy, ("- " * block.list_item + block.text).split("\n"))
        paragraphs.append("\n".join("> " * depths[owner] + line for line in lines))
    return "\n\n".join(paragraphs)
