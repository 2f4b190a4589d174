"""Our own summaries, which would count as one more source for what they quote.

They are known by their form, which those of every release have, so they need no mark.
A web page holds its sources too, and only the sentences that it chose count as its text.
"""

import re

from relis_gym.readers.source import Source, decode
from relis_gym.text.document import Document

_OPENING = 20_000  # bytes
_LARGEST = 5_000_000
_JSON = re.compile(
    rb'\{\s*"(?:summary|groups)":(?=.*"utility":)(?=.*"sentences":)'
    rb'|\{.{0,2000}?(?<!\\)"format":\s*"relis-[a-z-]+"',
    re.S,
)
# The header of the chosen sentences, or the columns that are added to a table's own.
_CSV = re.compile(
    rb"(?:group[,;])?sentence[,;]scope[,;]source[,;]support[,;]among\b"
    rb"|.*[,;](?:relis )*themes[,;](?:relis )*stance[,;](?:relis )*source\r?\n"
)
_CITATION = re.compile(rb"^\[\^?\d+\]:? .*, characters \d+-\d+", re.M)
_OUR_LINE = re.compile(
    rb"\[\^?\d+\]:? |#|=+$|relis: |(?:Also in|In) this group: |Query: |(?:- )?Replaces: "
    rb"|.*\[\^?\d+\](?: \*?\(.*)?$"  # a sentence with its mark
    rb"|.*\(\d[^()]*\)$"  # a group's title and size
)
_PAGE = re.compile(
    rb'(?=<).*?(?:<meta name="?generator"? content="?relis-gym'
    rb'|<p class="?note"?>[^<]*Every sentence is verbatim and links to its place\.)',
    re.S,
)
# Before release 0.3, a chosen sentence was the whole of its paragraph.
_CHOSEN = "//ol[@class='sentences']/li/p[not(span[@class='quote'])] | //span[@class='quote']"
_SKIPPED_FILES = re.compile(rb"^## Skipped files\s+(?:- .*\n)+", re.M)


def is_own_page(data: bytes) -> bool:
    """Whether it is a summary that we wrote as a web page."""
    return _PAGE.match(_as_ascii(data[: 2 * _OPENING])) is not None


def read_own_page(source: Source) -> list[Document]:
    """The chosen sentences, each as a paragraph."""
    from relis_gym.readers.markup import parse  # which loads lxml

    chosen = parse(decode(source.data)).xpath(_CHOSEN)
    texts = dict.fromkeys(sentence.text_content() for sentence in chosen)
    return [Document("\n\n".join(texts), source.name)]


def is_own_output(data: bytes) -> bool:
    """Whether it is a summary that we wrote, in any format."""
    opening = _as_ascii(data[:_OPENING])
    if opening.startswith(b"{"):
        return _JSON.match(_as_ascii(data[:_LARGEST])) is not None
    if _CSV.match(opening) or is_own_page(data):
        return True
    if b"1]" not in opening or len(data) > _LARGEST:
        return False
    text = _SKIPPED_FILES.sub(b"", _as_ascii(data))
    if not _CITATION.search(text):
        return False
    # Someone's report that quotes a summary is still a source.
    others = [line for line in map(bytes.strip, text.split(b"\n")) if not _OUR_LINE.match(line)]
    return 3 * sum(map(len, others)) < len(text)


def _as_ascii(data: bytes) -> bytes:
    """PowerShell redirects into UTF-16. Its ASCII characters are all that matter here."""
    return data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \r\n")
