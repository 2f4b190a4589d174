"""Mail that was saved as text, or pasted into a file."""

import re

from relis_gym.readers import mail
from relis_gym.readers.mail.bodies import from_plain
from relis_gym.readers.mail.forwards import Letter
from relis_gym.readers.mail.headers import Headers, copied_headers
from relis_gym.readers.source import Source
from relis_gym.text.document import Document

_MIME = re.compile(
    r"(?:(?:[!-9;-~]+:|[ \t]).*\n){0,300}?(?:MIME-Version|Message-ID|Received|Content-Type):", re.I
)


def read_if_mail(text: str, source: Source) -> list[Document] | None:
    text = text.lstrip()
    if _MIME.match(text) and re.search("^From:", text, re.M):
        return mail.read(source)
    if not copied_headers(text[:10_000].split("\n"), 0):
        return None
    letters = _letters(text.split("\n"))
    return [
        document
        for headers, body in letters
        for document in mail.letter_documents(Letter(headers, from_plain(body)), source.name)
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
