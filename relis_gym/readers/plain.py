"""Plain text, and what is saved as such: DUC articles, mail, chats and timed speech."""

import re

from relis_gym.readers import chats, duc, subtitles
from relis_gym.readers.prose import without_soft_hyphens
from relis_gym.readers.source import Source
from relis_gym.readers.wrapping import without_unspaced_wraps
from relis_gym.text.document import Document
from relis_gym.text.speakers import SPEAKER, find_turns

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # of a terminal, in saved output
_HEADER = re.compile(r"\s*[^\n:：]{1,40}[:：].*\n")


def read(source: Source) -> list[Document]:
    text = _COLOUR.sub("", without_soft_hyphens(source.text()))
    if duc.is_article(text):
        return [Document(duc.article_text(text), source.name)]
    if chats.is_chat(text):
        return [chats.chat(text, source.name)]
    if subtitles.is_timed(text) and not _has_chat_labels(text):
        return [subtitles.speech(text, source)]
    if _HEADER.match(text):
        from relis_gym.readers.mail.saved import read_if_mail

        if (messages := read_if_mail(text, source)) is not None:
            return messages
    return [Document(without_unspaced_wraps(text), source.name)]


def _has_chat_labels(text: str) -> bool:
    """Whether its times lead up to names in a form that captions do not use."""
    return any(turn.speaker and not SPEAKER.match(text, turn.label) for turn in find_turns(text))
