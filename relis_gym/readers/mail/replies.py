"""The part of a mail's body that is its sender's own.

mail-parser-reply 1.36 got 19 of 29 replies from our tests right, in over four times the time. These
rules were written beside those tests, so that is a development figure.
"""

import re
from collections.abc import Iterator

from relis_gym.readers.mail.headers import Headers, copied_headers
from relis_gym.readers.mail.signatures import without_trimmings
from relis_gym.readers.prose import GAP, is_prose

QUOTED = re.compile(r" {0,4}>")
_WROTE = re.compile(
    r"(?:\b(?:wrote|writes|a écrit|escribió|escreveu|ha scritto|napisał\S*|pisze|napsal\S*"
    r"|написал\S*|пишет|пише|a scris|yazdı|menulis|έγραψε|님이 작성)"
    r"|\b(?:schrieb|schreef|skrev|kirjoitti|írta)\b.{0,150}|写道|寫道|のメール|@\S+>)\s?[:：]$"
    r"|\bwrote ?-{2,}$"  # Zoho, and Android's own mail
)
_OPENS_ATTRIBUTION = re.compile(
    r"(?:-+ ?)?(?:On|Am|Le|El|Il|Op|Em|Den|At|Dne|Pada|W dniu|\w{2,3}\.?,? \d\d?\.?)[ \d]"
)
_HISTORY_RULE = re.compile(
    r"[-=]{2,} ?(?:original ?(?:message|appointment|e?-?mail|nachricht|(?=[-=]))"
    r"|ursprüngliche|message d.origine|mensaje original|messaggio originale"
    r"|mensagem original|oorspronkelijk|oprindelig|opprinnelig|ursprungligt|alkuperäinen"
    r"|wiadomość oryginalna|původní|исходное|原始邮件|reply above|end (?:of )?forwarded)"
    r"[^-=]{0,60}[-=]{2,}",
    re.I,
)
_RULE = re.compile(r"[-_=*]{5,}")
_YEAR = re.compile(r"\d{4}|\d[/.]\d\d?[/.]\d\d")
_TIME_OF_DAY = re.compile(r"(?<![\d.])\d\d?[:.h]\d\d(?![.\d])")


def own_words(body: str, headers: Headers) -> str:
    lines = [line if line == "-- " else line.rstrip() for line in body.split("\n")]
    return without_trimmings("\n".join(_unquoted(lines, headers)), headers.name).replace(GAP, "")


def _unquoted(lines: list[str], headers: Headers) -> Iterator[str]:
    """Replies between quotations stay. History that is not marked line by line runs to the end."""
    place = 0
    while place < len(lines):
        line = lines[place].strip()
        if _HISTORY_RULE.fullmatch(line) or copied_headers(lines, place):
            return
        if size := attribution_size(lines, place, headers):
            place += size
            if QUOTED.match(next(filter(None, lines[place : place + 4]), ">")):
                yield ""
                continue
            return
        yield "" if QUOTED.match(lines[place]) or _RULE.fullmatch(line) else lines[place]
        place += 1


def attribution_size(lines: list[str], place: int, headers: Headers) -> int:
    """The number of lines that "On Monday, Ann wrote:" takes here, or 0."""
    opens = _OPENS_ATTRIBUTION.match(lines[place])
    for size in (1, 2, 3) if opens else (1,):
        text = " ".join(lines[place : place + size])
        if len(text) > 300 or QUOTED.match(text) or not all(lines[place : place + size]):
            break
        if _WROTE.search(text[-200:]):
            following = next(filter(None, lines[place + size : place + size + 4]), ">")
            # "On 3 March, the auditor wrote:" may introduce the sender's own point.
            is_in_thread = headers.subject.casefold() != headers.topic
            is_expected = "@" in text or (opens and is_in_thread and _YEAR.search(text))
            is_automatic = is_expected and _TIME_OF_DAY.search(text)
            return size if is_automatic or QUOTED.match(following) else 0
        if is_prose(text):
            break
    return 0
