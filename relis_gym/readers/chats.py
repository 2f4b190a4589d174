"""A conversation from its messages, and a chat as WhatsApp exports it from Android or iOS."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from relis_gym.text.document import Document, Passage
from relis_gym.text.speakers import SPEAKER

_DAY = r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?"
_TIME = r"(?:[^\W\d]{1,4}\.?\s?)?\d\d?(?:[:.]\d\d){1,2}(?:\s?[^\W\d]{1,6}\.?(?:\s?m\.)?)?"
_WHEN = rf"(?:{_DAY}[,،]?\s{_TIME}|{_TIME},\s{_DAY})"
_STAMP = re.compile(rf"^[\u200e\u200f]*(?:\[{_WHEN}\]|{_WHEN}\s[-–])\s", re.M)
# A notice has no name before a colon. One that quotes a group's new subject may hold a colon.
_MESSAGE = re.compile(r"(?P<name>[^\s:\"“„«]+(?:[^\S\n][^\s:\"“„«]+){0,5}) ?:\s(?P<text>.*)", re.S)
_DIRECTION = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# iOS starts its own words with a left-to-right mark, in every language.
_IOS_NOTICE = re.compile(
    "^\u200e.*|\u200e(?:<[^<>\n]*>|[^\u200e\n.!?]{0,30}$)|^.* • \u200e.*", re.M
)
_ANDROID_NOTICE = re.compile(
    r"^(?:<[^<>\n]{1,60}>|\S+\.\w{3,4} \([^()\n]{5,25}\)|.* \(file attached\)|null"
    r"|(?:live )?location(?:: http.*| shared)"
    r"|missed (?:group )?(?:voice|video) call|waiting for this message.*|POLL:|OPTION: .*"
    r"|(?:this message was deleted|you deleted this message|diese nachricht wurde gelöscht"
    r"|du hast diese nachricht gelöscht|ce message a été supprimé|vous avez supprimé ce message"
    r"|se eliminó este mensaje|eliminaste este mensaje|mensagem apagada|dit bericht is verwijderd"
    r"|questo messaggio è stato eliminato|(?:image|video|audio|sticker|gif|document) omitted"
    r"|messages and calls are end-to-end encrypted.*)\.?)$"
    r"| <[^\W\d]+(?: [^\W\d]+){1,4}\.?>$",  # "<This message was edited>"
    re.I | re.M,
)
_LINE_BEFORE_SENTENCE = re.compile(r"(?<![,\n])\n(?![a-z\n])")
_OPENING = 100_000  # characters


class Message(NamedTuple):
    sender: str  # empty if it is unknown
    text: str


def is_chat(text: str) -> bool:
    """A diary or a log has such dates too, but no names after them."""
    opening = text[:_OPENING].lstrip()
    if not _STAMP.match(opening):
        return False
    entries = _STAMP.split(opening)[1:]
    return 3 * sum(map(bool, map(_MESSAGE.match, entries))) > len(entries)


def chat(text: str, source: str) -> Document:
    """WhatsApp's export, without its dates and notices."""
    found = filter(None, map(_MESSAGE.match, _STAMP.split(text)))
    return conversation(map(_without_notices, found), source)


def _without_notices(message: re.Match[str]) -> Message:
    name = _DIRECTION.sub("", message["name"]).lstrip("~ \u202f\xa0")
    written = "\n".join(line.rstrip() for line in message["text"].split("\n"))
    return Message(name, _ANDROID_NOTICE.sub("", _DIRECTION.sub("", _IOS_NOTICE.sub("", written))))


def conversation(messages: Iterable[Message], source: str) -> Document:
    """A paragraph for each message, led by its sender's name."""
    paragraphs: list[str] = []
    passages, offset = [], 0
    for name, text in messages:
        said = _LINE_BEFORE_SENTENCE.sub("\n\n", text.strip())  # nobody wraps a chat's lines
        if said:
            # "I will go" needs its name, but a telephone number would be read as part of it.
            labelled = f"{name}: {said}"
            is_labelled = SPEAKER.match(labelled) and not said.startswith(">")  # a quotation
            paragraphs.append(labelled if is_labelled else said)
            passages.append(Passage(offset, speaker=name or None))
            offset += len(paragraphs[-1]) + 2
    return Document("\n\n".join(paragraphs), source, passages=tuple(passages))
