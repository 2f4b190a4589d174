"""Where a bibliography begins."""

import re

_HEADING = (
    r"(?:[\dIVX]+\.? *)?(?:references?(?: list)?|bibliography|works cited|literature cited|sources"
    r"|further reading|external links|see also|footnotes|literatur(?:verzeichnis)?"
    r"|bibliographie|références|referencias|bibliograf[ií]a):?"
)
_ALONE = re.compile(_HEADING, re.I)
_AFTER_A_BLANK_LINE = re.compile(rf"\n\n *{_HEADING} *\n", re.I)


def is_bibliography_heading(text: str) -> bool:
    return _ALONE.fullmatch(text) is not None and not text[0].islower()


def without_bibliography(text: str) -> str:
    """Plain text marks no sections, so trust only a heading past the first third."""
    heading = _AFTER_A_BLANK_LINE.search(text, len(text) // 3)
    return text[: heading.start()] if heading else text
