"""Plain text, and what is saved as such: DUC articles, mail, chats and timed speech."""

import html
import re

from relis_gym.readers import chats, subtitles
from relis_gym.readers.prose import without_soft_hyphens
from relis_gym.readers.source import Source
from relis_gym.readers.typography import without_unspaced_wraps
from relis_gym.text.document import Document
from relis_gym.text.speakers import SPEAKER, find_turns

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # of a terminal, in saved output
_HEADER = re.compile(r"\s*[^\n:：]{1,40}[:：].*\n")


def read(source: Source) -> list[Document]:
    """A text file, as whichever of those kinds its content shows it to be."""
    text = _COLOUR.sub("", without_soft_hyphens(source.text()))
    if is_article(text):
        return [Document(article_text(text), source.name)]
    if chats.is_chat(text):
        return [chats.chat(text, source.name)]
    if subtitles.is_timed(text) and not _has_chat_labels(text):
        return [subtitles.speech(text, source)]
    if _HEADER.match(text):
        from relis_gym.readers.mail import read_if_mail

        if (messages := read_if_mail(text, source)) is not None:
            return messages
    return [Document(without_unspaced_wraps(text), source.name)]


def _has_chat_labels(text: str) -> bool:
    """Whether its times lead up to names in a form that captions do not use."""
    return any(turn.speaker and not SPEAKER.match(text, turn.label) for turn in find_turns(text))


# The loose SGML of DUC 2001, 2002 and 2004, which no XML parser accepts.

_ARTICLE = re.compile(r"\s*<DOC[ >]")
_BODY = re.compile(r"<(LEADPARA|LP|TEXT)>(.*?)(?:</\1>|\Z)", re.S)
_ASIDE = re.compile(r"<(TABLE|H\d)\b.*?</\1>", re.S)
# FBIS wires put their routing notes before this marker.
_WIRE_NOTES = re.compile(r"\A.{0,600}?\[(?:Text|Excerpts?)\]", re.S)
# A <P>, an indented line, or the San Jose Mercury's semicolon and spaces.
_PARAGRAPH_BREAK = re.compile(r"</?P>|\n {2,}(?=\S)|; {3,}")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# The sentence tagger of 2002 left a space before some full stops and kept the Mercury's semicolon.
_TAGGED_END = re.compile(r"(?: (?=[.?!]))?([.?!][\"')]*);?\s*</s>")
_ENTITY = re.compile(r"&[A-Za-z]+;")


def is_article(text: str) -> bool:
    """Whether the text opens as a DUC article does."""
    return _ARTICLE.match(text) is not None


def article_text(markup: str) -> str:
    """The body with its lead, one paragraph a line and a blank line between them."""
    paragraphs = []
    for _, body in _BODY.findall(markup):
        body = _TAGGED_END.sub(r"\1", _WIRE_NOTES.sub("", _ASIDE.sub(" ", body)))
        paragraphs += [_plain(part) for part in _PARAGRAPH_BREAK.split(body)]
    return "\n\n".join(filter(None, paragraphs))


def reference_text(markup: str) -> str:
    """The text of a DUC reference summary, without its markup."""
    anchored = re.findall(r"<a [^>]*\bid=\d+>(.*?)</a>", markup, re.S)
    return _plain(" ".join(anchored) or markup)


def _plain(markup: str) -> str:
    text = _ENTITY.sub(lambda entity: _character(entity[0]), _TAG.sub(" ", markup))
    return " ".join(text.split())


def _character(entity: str) -> str:
    character = html.unescape(entity.lower())
    return character if len(character) == 1 else " "
