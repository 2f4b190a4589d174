"""Whether text can be told from what lies behind it. A colour that is not known is None."""

import re
from functools import lru_cache

from relis_gym.readers.prose import BLACKED_OUT, GAP

Colour = tuple[int, ...]  # red, green and blue, from 0 to 255

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)
FAINTEST = 12  # the largest difference in a channel that a reader would miss
SMALLEST_PRINT = 2.0  # points; text of this size is a speck

_DARKEST_GREY = 80
_CHANNELS = re.compile(r"rgba?\( *(\d+)[ ,]+(\d+)[ ,]+(\d+)(?:[ ,/]+1(?:\.0*)?)? *\)")
_HEXADECIMAL = re.compile(r"#?(?:[0-9a-f]{2})?([0-9a-f]{6})")  # Excel puts the opacity first


@lru_cache(maxsize=1024)
def blends_in(ink: Colour | None, paper: Colour | None) -> bool:
    if ink is None or paper is None:
        return False
    return all(abs(a - b) <= FAINTEST for a, b in zip(ink, paper, strict=True))


def blank_on(paper: Colour | None) -> str:
    """What a reader sees in place of text that blends in: a black bar, or nothing."""
    return BLACKED_OUT if paper and max(paper) < _DARKEST_GREY else GAP


@lru_cache(maxsize=1024)
def colour(written: str | None) -> Colour | None:
    """An opaque colour as CSS or Office writes it."""
    written = (written or "").strip().lower()
    if found := _CHANNELS.fullmatch(written):
        return tuple(int(channel[:4]) for channel in found.groups())
    is_translucent = len(written) == len("#rrggbbaa")
    if (found := _HEXADECIMAL.fullmatch(written)) and not is_translucent:
        return tuple(bytes.fromhex(found[1]))
    if not written or written == "auto":
        return None
    from PIL.ImageColor import getrgb

    try:
        channels = getrgb(written)
    except ValueError:
        return None
    return channels if len(channels) == len(WHITE) else None
