"""A conversation from its messages, and a chat as WhatsApp exports it from Android or iOS."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from relis_gym.readers.source import Source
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
    passages = []
    offset = 0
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


# Chats as Slack and Telegram export them.

Record = dict[str, Any]

_NOTICE = re.compile(r"(?:channel|group)_(?:join|leave|(?:un)?archive|name)|tombstone|pinned_item")
_REFERENCE = re.compile(r"<(?=[@#!]|\w+:)([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")  # <@U01>, <url|text>
_STYLED = re.compile(r"(?<![^\s(*_])([*_~`])(?![\s`])((?:(?!\1).)+)(?<=\S)\1(?![^\W_])")


def exported_chats(whole: Any, source: Source) -> list[Document] | None:
    """The conversations of a file of JSON, or None if it is no such export."""
    match whole:
        case [{"type": "message", "ts": str()}, *_]:
            return [conversation(_slack_messages(_records(whole)), source.name)]
        case {"messages": [{"type": "message", "ts": str()}, *_] as newest_first}:
            return exported_chats(sorted(_records(newest_first), key=_sent), source)
        case {"id": _, "type": str(), "messages": list(messages)}:
            chat = conversation(_telegram_messages(_records(messages)), source.name)
            return [replace(chat, title=_text(whole, "name") or None)]
        case {"chats": {"list": list(chats)}}:
            return [
                replace(chat, part=f"chat={number}")
                for number, listed in enumerate(chats, 1)
                for chat in exported_chats(listed, source) or ()
                if chat.text
            ]
    return None


def _records(items: list[Any]) -> list[Record]:
    return [item for item in items if isinstance(item, dict)]


def _text(record: Any, *keys: str) -> str:
    """The first of these fields that holds text."""
    values = map(record.get, keys) if isinstance(record, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def _sent(message: Record) -> str:
    return _text(message, "ts")


def _slack_messages(messages: list[Record]) -> Iterator[Message]:
    names = {
        _text(message, "user"): name
        for message in messages
        if (name := _text(message.get("user_profile"), "real_name", "display_name", "name"))
    }

    def shown(reference: re.Match[str]) -> str:
        kind, target, label = reference.groups()
        name = label or names.get(target, target.removeprefix("mailto:"))
        return kind.replace("!", "@") + name.lstrip("@")

    for message in messages:
        if not _NOTICE.fullmatch(_text(message, "subtype")):
            user = _text(message, "user", "username")
            text = _REFERENCE.sub(shown, _text(message, "text").replace("```", ""))
            yield Message(names.get(user, user), html.unescape(_without_styles(text)))


def _without_styles(text: str) -> str:
    return _STYLED.sub(lambda styled: "" if styled[1] == "~" else _without_styles(styled[2]), text)


def _telegram_messages(messages: list[Record]) -> Iterator[Message]:
    for message in messages:
        text = message.get("text")
        pieces = (
            piece if isinstance(piece, str) else _text(piece, "text")
            for piece in (text if isinstance(text, list) else [text])
            if _text(piece, "type") != "strikethrough"
        )
        writer = "forwarded_from" if "forwarded_from" in message else "from"
        yield Message(_text(message, writer), "".join(pieces))


def read_telegram_page(source: Source) -> list[Document]:
    """Telegram's export as a web page, which names only the first of a sender's messages."""
    from relis_gym.readers.markup import parse_page

    messages = []
    sender = ""
    for body in parse_page(source.data).xpath("//div[contains(@class, 'message default')]/div"):
        sender = body.xpath("normalize-space(div[@class='from_name']/text())") or sender
        for text in body.xpath(".//div[@class='text']"):
            box = text.getparent()  # a forwarded message has its own
            writer = box.xpath("normalize-space(div[@class='from_name']/text())")
            for line_end in text.iter("br"):
                line_end.text = "\n"
            messages.append(Message(sender if box is body else writer, text.text_content()))
    return [conversation(messages, source.name)]
