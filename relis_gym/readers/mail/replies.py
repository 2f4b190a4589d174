"""The part of a mail's body that is its sender's own."""

import re
from collections.abc import Iterator

from relis_gym.readers.prose import is_prose

_QUOTED = re.compile(r" {0,4}>")
_WROTE = re.compile(
    r"(?:\b(?:wrote|writes|a écrit|escribió|escreveu|ha scritto|napisał\S*|napsal\S*|написал\S*)"
    r"|\b(?:schrieb|schreef|skrev|kirjoitti)\b.{0,150}|写道|@\S+>) ?[:：]$"
)
_OPENS_ATTRIBUTION = re.compile(r"(?:On|Am|Le|El|Il|Op|Em|Den|At) ")
_HISTORY_RULE = re.compile(
    r"-{2,} ?(?:original|forwarded|ursprüngliche|message d.origine|mensaje original)[^-]{0,60}-{2,}"
    r"|begin forwarded message:",
    re.I,
)
_FIELD = re.compile(
    r"[>* ]{0,4}(?:(?P<from>from|von|de|da|van|från|fra|od)"
    r"|(?P<date>sent|date|gesendet|datum|envoyé|enviado(?: el)?|fecha|inviato|verzonden|skickat)"
    r"|(?P<subject>subject|betreff|objet|asunto|oggetto|onderwerp)|to|cc|reply-to|an|à|para|aan)"
    r" ?:\**(?P<value> .*|$)",
    re.I,
)
_SIGNATURE_RULE = re.compile(
    r"--|(?:sent|envoyé|enviado) (?:from|with|via|de|desde) (?:my|mon|mi|outlook|mail|yahoo|proton)"
    r"[^.]{0,40}\.?|get outlook for .*|von meinem .{0,30} gesendet\.?",
    re.I,
)
_FAREWELL = re.compile(
    r"(?:(?:(?:with )?(?:all the |very )?(?:best|kind|kindest|warm|warmest|many) )?"
    r"(?:regards|wishes|thanks)|thanks? (?:you|again|and regards)|(?:all the )?best|cheers|br"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|yours|(?:bien )?cordialement|(?:un )?saludos?"
    r"|(?:mit freundlichen|viele|beste|liebe) grü(?:ß|ss)en?|met vriendelijke groet(?:en)?)[,.!]?",
    re.I,
)
_FOOTER = re.compile(
    r"\W*(?:confidentiality notice|disclaimer:|you (?:received|are receiving) this (?:e-?mail|mess)"
    r"|to unsubscribe|please consider the environment|if you are not the intended recipient"
    r"|(?:the information (?:contained )?in )?this (?:e-?mail|message|communication)\b.{0,150}"
    r"\b(?:intended (?:solely |only )?for the|intended recipient|privileged"
    r"|(?:is|are|contain) confid))",
    re.I | re.S,
)
_BANNER = re.compile(r"\W*(?:caution|external)\b.{0,40}\b(?:outside|external)\b", re.I | re.S)
_GREETING = re.compile(
    r"\A\s*(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))\b(?: [^\s,]+){0,4}[,!:] *\n",
    re.I,
)
_LINK_TARGET = re.compile(r"(?<=\S)<(?:https?://|mailto:)[^<>\s]*>|\[(?:cid|image):[^\[\]\n]*\]")
_RULE = re.compile(r"[-_=*]{5,}")
_POSTSCRIPT = re.compile(r"P\.? ?S\b")
_LONGEST_SIGNATURE = 15  # lines


def own_words(body: str, sender: str) -> str:
    lines = [line.rstrip() for line in _LINK_TARGET.sub("", body).split("\n")]
    own = "\n".join(_without_signature(list(_unquoted(lines)), sender))
    paragraphs = re.split(r"\n{2,}", _GREETING.sub("", own).strip())
    return "\n\n".join(p for p in paragraphs if not (_FOOTER.match(p) or _BANNER.match(p)))


def split_forwarded(headers: dict[str, str], body: str) -> Iterator[tuple[dict[str, str], str]]:
    """The covering note, then the forwarded message under its own sender."""
    lines = body.split("\n")
    start = next((place for place in range(len(lines)) if _opens_headers(lines, place)), len(lines))
    yield headers, "\n".join(lines[:start])
    if _QUOTED.match("".join(lines[start : start + 1])):
        lines = [line.removeprefix(">").removeprefix(" ") for line in lines]
    forwarded: dict[str, str] = {}
    for place in range(start, len(lines)):
        if field := _FIELD.fullmatch(lines[place]):
            for name in ("from", "date", "subject"):
                if field[name]:
                    forwarded.setdefault(name, field["value"].strip())
        elif lines[place].strip() and not lines[place - 1].strip():
            yield forwarded, "\n".join(lines[place:])
            return


def _opens_headers(lines: list[str], place: int) -> bool:
    """Whether the copied headers of an earlier message start here, as Outlook writes them."""
    field = _FIELD.fullmatch(lines[place])
    if not (field and field["from"]):
        return False
    later = filter(None, map(_FIELD.fullmatch, lines[place + 1 : place + 8]))
    return any(other["date"] or other["subject"] for other in later)


def _unquoted(lines: list[str]) -> Iterator[str]:
    """Replies between quotations stay. History that is not marked line by line runs to the end."""
    place = 0
    while place < len(lines):
        line = lines[place].strip()
        if _HISTORY_RULE.fullmatch(line) or _opens_headers(lines, place):
            return
        if size := _attribution_size(lines, place):
            place += size
            if _QUOTED.match(next(filter(None, lines[place : place + 4]), ">")):
                yield ""
                continue
            return
        yield "" if _QUOTED.match(lines[place]) or _RULE.fullmatch(line) else lines[place]
        place += 1


def _attribution_size(lines: list[str], place: int) -> int:
    """The number of lines that "On Monday, Ann wrote:" takes here, or 0."""
    opens = _OPENS_ATTRIBUTION.match(lines[place])
    for size in (1, 2, 3) if opens else (1,):
        text = " ".join(lines[place : place + size])
        if len(text) > 300 or _QUOTED.match(text) or not all(lines[place : place + size]):
            break
        if _WROTE.search(text):
            following = next(filter(None, lines[place + size : place + size + 4]), ">")
            # "The auditor wrote:" may introduce the sender's own point.
            is_dated = re.search(r"@|\d:\d\d|\d{4}", text)
            return size if _QUOTED.match(following) or (is_dated and (opens or "@" in text)) else 0
        if is_prose(text):
            break
    return 0


def _without_signature(lines: list[str], sender: str) -> list[str]:
    ruled = (place for place, line in enumerate(lines) if _SIGNATURE_RULE.fullmatch(line.strip()))
    lines = lines[: next(ruled, None)]
    names = {sender.casefold(), *re.findall(r"\w{2,}", sender.partition("@")[0].casefold())}
    filled = [place for place, line in enumerate(lines) if line.strip()]
    for place in filled[1:]:
        line = lines[place].strip()
        if _FAREWELL.fullmatch(line) or line.lstrip("-– ").casefold() in names:
            after = lines[place : place + 4 * _LONGEST_SIGNATURE]
            ends = (
                n for n, x in enumerate(after) if _POSTSCRIPT.match(x) or _starts_footer(after, n)
            )
            size = next(ends, len(lines) - place)
            signature = list(filter(None, after[:size]))
            if size <= len(after) and len(signature) <= _LONGEST_SIGNATURE and not _says(signature):
                rest = lines[place + size :]
                return lines[:place] + (["", *rest] if rest and _POSTSCRIPT.match(rest[0]) else [])
    return lines


def _starts_footer(lines: list[str], place: int) -> bool:
    return _FOOTER.match(" ".join(lines[place : place + 4])) is not None


def _says(lines: list[str]) -> bool:
    """Whether there is a sentence or a list among them, as against names and addresses."""
    return any(
        line.lstrip().startswith(("- ", "* "))
        or (sum(map(str.islower, line.split())) >= 4 and is_prose(line))
        for line in lines[1:]
    )
