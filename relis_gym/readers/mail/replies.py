"""The part of a mail's body that is its sender's own.

mail-parser-reply 1.36 got 19 of 29 replies from our tests right, in over four times the time. These
rules were written beside those tests, so that is a development figure.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from relis_gym.readers.mail.headers import Headers, address_in, copied_headers
from relis_gym.text.sentences import GAP, is_prose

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
    """The body without quoted history, greeting and signature."""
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


# What stands around a message's text: banners, greeting, signature and footers.

_PROGRAMS_NOTE = re.compile(
    r"^ *(?:(?:sent|envoyé|enviado) (?:from|with|via|de|desde) (?:my|mon|mi|outlook|mail|yahoo"
    r"|proton)[^.\n]{0,40}\.?|get outlook for .*|von meinem .{0,30} gesendet\.?)$"
    r"|^-{14} next part -{14}\n.*scrubbed\.\.\.(?:\n.+)*"  # in a list's archive
    r"|^View this message in context: http.*\nSent from the .*",
    re.I | re.M,
)
_BELOW_DASHES = re.compile(r"^ *--( ?)$((?:\n(?! *-- ?$).*)*+)", re.M)
_FAREWELL = re.compile(
    r"(?:(?:(?:with )?(?:all the |very )?(?:best|kind|kindest|warm|warmest|many) )?"
    r"(?:regards|wishes|thanks)|thanks? (?:you|again|and regards)|(?:all the )?best|cheers|br"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|yours|(?:bien )?cordialement|(?:un )?saludos?"
    r"|(?:mit freundlichen|viele|beste|liebe) grü(?:ß|ss)en?|met vriendelijke groet(?:en)?"
    r"|(?:med )?venn?lig hilsen|(?:med )?vänliga? hälsning(?:ar)?|mvh|(?:ystävällisin )?terveisin"
    r"|(?:cordiali|distinti) saluti|atenciosamente|atentamente|pozdrawiam|s pozdravem"
    r"|с уважением)[,.!]?",
    re.I,
)
_FOOTER = re.compile(
    r"\W*+(?:(?:confidentiality notice|disclaimer)\W++)?(?:[\w-]++ mailing list\s\S+(?:@| at )"
    r"|you (?:received|are receiving) this (?:e-?mail|message)\b.{0,60}(?:subscri|signed up|opted)"
    r"|to unsubscribe(?:[,:]| from this| send| click| visit| e-?mail)"
    r"|please consider the environment before|if you are not the intended recipient"
    r"|(?:the (?:information|contents?) (?:contained )?(?:in|of) )?this (?:e-?mail|message|commun)"
    r".{0,300}\b(?:addressee|(?:intended|named)\srecipient|for\sthe\s(?:sole\s)?use\sof"
    r"|(?:legally|and|or|be)\sprivileged|privileged\s(?:and|or|information)))",
    re.I | re.S,
)
_LABEL = r"(?:(?:caution|warning|attention|external(?: e-?mail| sender)?)\W{1,9}){1,2}"
_ORIGIN = (
    r"this (?:e-?mail|message) (?:has )?(?:originate[ds]|came|comes|was sent|is) from\s"
    r"(?:outside|an external)\b[^.,\n]{0,50}(?:[.!]|$)"
)
_ADVICE = (
    r"\s{0,2}(?:please\s)?(?:do not|don.t|use|exercise|be)\s(?=[^.]{0,30}(?:click|open|cautio))"
    r"(?=[^.]{0,80}(?:link|attachment))(?:[^.\n]|\n(?!\n)){0,250}\.?"
)
# A gateway's warning, and no more of its paragraph.
_BANNER = re.compile(
    rf"^[^\w\n]{{0,9}}(?:{_LABEL}{_ORIGIN}(?:{_ADVICE})*|(?:{_LABEL}|{_ORIGIN})(?:{_ADVICE})+"
    r"|(?:this (?:e-?mail|message) is from an )?external (?:e-?mail|sender)[^\w\n]{0,9}$)[\]*]*",
    re.I | re.M,
)
# Outlook's "You don't often get email from ann@example.org. Learn why this is important".
_FIRST_CONTACT = re.compile(
    r"^\[?(?:you don.t often get|some people who received this message don.t often get"
    r"|sie erhalten nicht (?:oft|häufig)|vous (?:n.obtenez|ne recevez) pas souvent"
    r"|no suele recibir|u ontvangt niet vaak|non ricevi spesso|você não costuma receber"
    r"|du får (?:ikke|inte) oft[ea]|et saa usein)[^@]{0,80}@\S+\s[^\[\]]{0,80}?"
    r"(?:importante?|wichtig ist|belangrijk is|vigtigt|viktigt?|tärkeää)"
    r"(?:\s\w+\shttps?://\S+)?\.? ?\]?",
    re.I | re.M,
)
_GREETING = re.compile(
    r"\A\s*(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))\b(?: [^\s,]+){0,4}[,!:] *\n",
    re.I,
)
_POSTSCRIPT = re.compile(r"P\.? ?S\b")
_LONGEST_SIGNATURE = 15  # lines
_STATEMENT = re.compile(r"^\s*(?:[-*•]|\d\.) |\s[a-zß-ÿа-я]{3,}[.!?]$|[。！？]$")


def without_trimmings(text: str, sender: str) -> str:
    """The text without banners, greeting, signature and footers."""
    names = {sender.casefold(), *re.findall(r"\w{2,}", sender.partition("@")[0].casefold())}
    text = _BANNER.sub("", _FIRST_CONTACT.sub("", _PROGRAMS_NOTE.sub("", text)))
    text = _BELOW_DASHES.sub(lambda below: _unless_signature(below, names), text)
    lines = "\n\n".join(_paragraphs(text)).split("\n")
    text = _GREETING.sub("", "\n".join(_without_signature(lines, names)))
    return "\n\n".join(part for part in _paragraphs(text) if not _FOOTER.match(part))


def _paragraphs(text: str) -> list[str]:
    return re.split(r"\n{2,}", text.strip())


def _unless_signature(below: re.Match[str], names: set[str]) -> str:
    """People divide their text with `--` too. Programs add a space to it before a signature."""
    paragraphs = _paragraphs(below[2])
    opening = paragraphs[0].partition("\n")[0]
    words = set(re.findall(r"\w+", opening.casefold()))
    is_signed = words and len(words & names) >= min(2, len(words))
    if (below[1] or is_signed) and not (_is_wordy(opening) or _says([opening])):
        paragraphs = list(dropwhile(lambda part: not _says(part.split("\n")), paragraphs[1:]))
    return "\n" + "\n\n".join(paragraphs)


def _without_signature(lines: list[str], names: set[str]) -> list[str]:
    filled = [place for place, line in enumerate(lines) if line.strip()]
    for place in filled[1:]:
        line = lines[place].strip()
        if _FAREWELL.fullmatch(line) or line.lstrip("-– ").casefold() in names:
            after = lines[place : place + 4 * _LONGEST_SIGNATURE]
            ends = (
                n for n, x in enumerate(after) if _POSTSCRIPT.match(x) or _starts_footer(after, n)
            )
            size = next(ends, len(lines) - place)
            signature = list(filter(None, after[1:size]))
            if size <= len(after) and len(signature) < _LONGEST_SIGNATURE and not _says(signature):
                rest = lines[place + size :]
                return lines[:place] + (["", *rest] if rest and _POSTSCRIPT.match(rest[0]) else [])
    return lines


def _starts_footer(lines: list[str], place: int) -> bool:
    return _FOOTER.match(" ".join(lines[place : place + 4])) is not None


def _says(lines: list[str]) -> bool:
    """Whether there is a sentence or a list among them, as against names and addresses."""
    has_sentence = any(map(_is_wordy, lines)) and is_prose(" ".join(lines))
    return has_sentence or any(map(_STATEMENT.search, lines))


def _is_wordy(line: str) -> bool:
    return sum(map(str.islower, line.split())) >= 4


# Messages that are passed on in the text of another, each under its own sender.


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
            headers = forwarded
            lines = lines[end:]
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
