"""Our own summaries, which would count as one more source for what they quote.

They are known by their form, which those of every release have, so they need no mark.
"""

import re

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
_SKIPPED_FILES = re.compile(rb"^## Skipped files\s+(?:- .*\n)+", re.M)


def is_own_output(data: bytes) -> bool:
    opening = _as_ascii(data[:_OPENING])
    if opening.startswith(b"{"):
        return _JSON.match(_as_ascii(data[:_LARGEST])) is not None
    if _CSV.match(opening):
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
