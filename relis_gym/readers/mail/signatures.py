"""What stands around a message's text: banners, greeting, signature and footers."""

import re

from relis_gym.readers.prose import is_prose

_SIGNATURE_RULE = re.compile(
    r"--|(?:sent|envoyé|enviado) (?:from|with|via|de|desde) (?:my|mon|mi|outlook|mail|yahoo|proton)"
    r"[^.]{0,40}\.?|get outlook for .*|von meinem .{0,30} gesendet\.?",
    re.I,
)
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
    r"\W*(?:confidentiality notice|disclaimer:|you (?:received|are receiving) this (?:e-?mail|mess)"
    r"|[\w-]+ mailing list\n\S+@"
    r"|to unsubscribe|please consider the environment|if you are not the intended recipient"
    r"|(?:the information (?:contained )?in )?this (?:e-?mail|message|communication)\b.{0,150}"
    r"\b(?:intended (?:solely |only )?for the|intended recipient|privileged"
    r"|(?:is|are|contain) confid))",
    re.I | re.S,
)
_BANNER = re.compile(
    r"\W*(?:(?:caution|external|warning|attention)\b.{0,60}\b(?:outside|external)\b.{0,30}"
    r"\b(?:organi[sz]ation|company|sender|source|university|e-?mail)"
    r"|(?:caution|external)\b.{0,40}\b(?:outside|external)\b"
    r"|this (?:e-?mail|message) (?:originated|came|was sent|is) from (?:outside|an external)"
    r"|external (?:e-?mail|sender)\W*$)",
    re.I | re.S,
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


def without_trimmings(lines: list[str], sender: str) -> str:
    unbannered = _without(_BANNER, _FIRST_CONTACT.sub("", "\n".join(lines)))
    signed = _without_signature(unbannered.split("\n"), sender)
    return _without(_FOOTER, _GREETING.sub("", "\n".join(signed)))


def _without(pattern: re.Pattern[str], text: str) -> str:
    paragraphs = re.split(r"\n{2,}", text.strip())
    return "\n\n".join(paragraph for paragraph in paragraphs if not pattern.match(paragraph))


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
