"""Line ends in Chinese and Japanese, which stand for no space."""

import itertools
import re

_UNSPACED = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uff65]"
_JOINT = re.compile(f"{_UNSPACED}{{2}}|[“”‘’…—]{_UNSPACED}|{_UNSPACED}[“”‘’…—]")
_LINE_END = re.compile(f"\n{_UNSPACED}")
_NARROWEST = 15  # characters
_FULL = 0.8  # of the paragraph's width


def needs_no_space(before: str, after: str) -> bool:
    return _JOINT.fullmatch(before[-1:] + after[:1]) is not None


def without_unspaced_wraps(text: str) -> str:
    """Join each line that fills its paragraph's width to the next. A heading is shorter."""
    if text.isascii() or not _LINE_END.search(text):
        return text
    return "\n\n".join(map(_unwrapped, text.split("\n\n")))


def _unwrapped(paragraph: str) -> str:
    lines = paragraph.split("\n")
    full = max(_NARROWEST, _FULL * max(map(len, lines)))
    pieces = [lines[0]]
    for line, following in itertools.pairwise(lines):
        is_wrapped = len(line) >= full and not following.startswith(("\u3000", "・"))
        pieces += ["" if is_wrapped and needs_no_space(line, following) else "\n", following]
    return "".join(pieces)
