"""What stands around a message's text: banners, greeting, signature and footers."""

import re
from itertools import dropwhile

from relis_gym.readers.prose import is_prose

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
