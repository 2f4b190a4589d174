"""Markdown, read as the page that it renders to."""

import re

from markdown_it import MarkdownIt

from relis_gym.readers.html import article_text
from relis_gym.readers.source import Source, decode
from relis_gym.text.document import Document

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n[\w\"-]+ *[:=].*?\n\1[ \t]*\n", re.S)
_FOOTNOTE = re.compile(r"^\[\^[^\]\n]+\]:.*$|\[\^[^\]\n]+\]", re.M)


def read(source: Source) -> list[Document]:
    text = _FOOTNOTE.sub("", _FRONT_MATTER.sub("", decode(source.data)))
    page = MarkdownIt().enable(["table", "strikethrough"]).render(text.replace("\xa0", " "))
    return [Document(article_text(page, whole=True), source.name)]
