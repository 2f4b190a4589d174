"""A document's file as plain text, which is how earlier releases read some kinds."""

import re
from pathlib import Path


def suffix_of(source: str) -> str:
    """In lower case, with its dot."""
    return Path(source).suffix.lower()


def plain_text(source: str) -> str | None:
    """None if the source names no file that can be read."""
    try:
        if not Path(source).is_file():
            return None
        data = Path(source).read_bytes()
    except (OSError, ValueError):
        return None
    # Decoded as release 0.1 did, whatever a detector would make of it now.
    try:
        text = data.decode("utf-16" if data[:2] in {b"\xff\xfe", b"\xfe\xff"} else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")
