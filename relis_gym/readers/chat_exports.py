"""Chats as Slack and Telegram export them."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from relis_gym.readers.chats import Message, conversation
from relis_gym.readers.source import Source
from relis_gym.text.document import Document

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


def read(source: Source) -> list[Document]:
    """Telegram's export as a web page, which names only the first of a sender's messages."""
    from relis_gym.readers.markup import parse_page

    messages, sender = [], ""
    for body in parse_page(source.data).xpath("//div[contains(@class, 'message default')]/div"):
        sender = body.xpath("normalize-space(div[@class='from_name']/text())") or sender
        for text in body.xpath(".//div[@class='text']"):
            box = text.getparent()  # a forwarded message has its own
            writer = box.xpath("normalize-space(div[@class='from_name']/text())")
            for line_end in text.iter("br"):
                line_end.text = "\n"
            messages.append(Message(sender if box is body else writer, text.text_content()))
    return [conversation(messages, source.name)]
