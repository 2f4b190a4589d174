"""Fonts that draw other signs than their letters: "m" in Symbol is shown as "μ"."""

import re

EMPTY_BOX, TICKED_BOX = "☐", "☒"

_FONT = re.compile(r"['\" ]*(symbol|wingdings(?: ?[23])?|webdings)(?: ?mt|-regular)?['\" ]*", re.I)
_PRIVATE = 0xF000  # Office often adds this to a sign's code
# Several shapes serve as a check box. One form of each keeps them apart from bullets.
_BOXES = str.maketrans("□🞎🞏🗹🗷⌧⮽", "☐☐☐☑☒☒☒")


def as_shown(text: str, font: str | None) -> str:
    found = _FONT.fullmatch(font or "")
    if not found:
        return text
    from mammoth.docx.dingbats import dingbats

    name = re.sub(r" ?(\d)", r" \1", found[1].capitalize())

    def sign(character: str) -> str:
        code = ord(character)
        plain = code - _PRIVATE if code > _PRIVATE else code
        return character if character.isspace() else chr(dingbats.get((name, plain), code))

    return "".join(map(sign, text)).translate(_BOXES)
