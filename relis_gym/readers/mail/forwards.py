"""Messages that are passed on in the text of another, each under its own sender."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from relis_gym.readers.mail.headers import Headers, address_in, copied_headers
from relis_gym.readers.mail.replies import QUOTED, attribution_size


class Letter(NamedTuple):
    headers: Headers
    body: str


_FORWARDED = (
    "forwarded|weitergeleitete|transféré|réexpédié|reenviado|inoltrato|encaminhad|doorgestuurd"
    "|vidarebefordra|videresend|välitetty|edelleenlähetetty|przekazan|přeposlan|továbbított"
    "|пересылаем|переадресован|пересланн|转发|轉寄|転送|전달"
)
# "----- Forwarded message -----", or Apple's "Begin forwarded message:".
_FORWARD_RULE = re.compile(
    rf"[-=]{{2,}}[^-=]{{0,30}}(?:{_FORWARDED}).{{0,120}}[-=]{{2}}"
    rf"|(?:begin|anfang|début|inici|início|inizio|start|начало|początek).{{0,20}}(?:{_FORWARDED})"
    r".{0,20}:|vidarebefordrat (?:brev|mejl):|(?:videresendt melding|välitetty viesti alkaa):",
    re.I,
)
_POST = re.compile(r"^Message: \d+\n", re.M)
_MOST_FORWARDS = 100
_END_RULE = re.compile(r"-+ ?end (?:of )?forwarded message ?-+", re.I)


def with_forwarded(letter: Letter) -> Iterator[Letter]:
    """The covering note, then what it forwards, then what that forwards."""
    for headers, body in _with_posts(letter):
        lines = body.split("\n")
        for _ in range(_MOST_FORWARDS):
            if not (found := _first_forward(headers, lines)):
                break
            start, end, forwarded = found
            yield Letter(headers, "\n".join(lines[:start]))
            headers, lines = forwarded, lines[end:]
            if QUOTED.match(next(filter(str.strip, lines), "")):
                lines = list(map(_less_quoted, lines))
        yield Letter(headers, "\n".join(lines))


def _with_posts(letter: Letter) -> list[Letter]:
    """The posts of a list's digest in plain text. What precedes them only lists their subjects."""
    posts = []
    for post in _POST.split(letter.body)[1:]:
        lines = post.split("\n")
        headers, end = copied_headers(lines, 0) or (Headers(), 0)
        posts.append(Letter(headers, "\n".join(lines[end:])))
    is_digest = posts and posts[0].headers.sender and not letter.headers.is_reply
    return posts if is_digest and not letter.headers.is_forward else [letter]


def _first_forward(own: Headers, lines: list[str]) -> tuple[int, int, Headers] | None:
    """Where a forward's heading starts and ends, and its headers, unless history comes first."""
    bare = list(map(_less_quoted, lines))  # Apple Mail quotes what it forwards
    rule = None
    quotes_history = False
    for place, line in enumerate(bare):
        is_quoted = line != lines[place]
        if not line.strip() or (is_quoted and quotes_history):
            continue
        if _FORWARD_RULE.fullmatch(line.strip()) and not _END_RULE.match(line):
            rule = place
        elif copied := copied_headers(bare, place):
            headers, end = copied
            is_passed_on = not is_quoted and _passes_on(own, headers, line)
            if rule is None and not (own.is_forward or is_passed_on):
                return None
            return (place if rule is None else rule), end, headers
        elif rule is not None:
            return rule, place, Headers(address_in(bare[rule]))
        elif size := attribution_size(lines, place, own):
            end = place + size
            attribution = " ".join(lines[place:end])
            if own.is_forward:
                return place, end, Headers(address_in(attribution), attribution, own.topic)
            if not QUOTED.match(next(filter(str.strip, lines[end : end + 4]), "")):
                return None
            quotes_history = True
        elif is_quoted and own.is_forward:
            return place, place, Headers()
        elif is_quoted:
            quotes_history = True
    return None


def _passes_on(own: Headers, copied: Headers, first_line: str) -> bool:
    """Outlook copies a message in the same way for a reply and for a forward."""
    # "VS:" marks a reply in Finnish, and a forward in Danish and Norwegian.
    is_finnish_reply = own.subject.upper().startswith("VS:") and "ähettäjä" in first_line
    return not (own.is_reply or is_finnish_reply or own.is_addressed_to(copied))


def _less_quoted(line: str) -> str:
    mark = QUOTED.match(line)
    return line[mark.end() :].removeprefix(" ") if mark else line
