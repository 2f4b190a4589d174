"""Markdown, read as the page that it renders to."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from relis_gym.readers.markup import blocks, closed_tags, is_markup, parse
from relis_gym.readers.prose import GAP, iso_date, prose_size, reads_as_prose, tidy, to_document
from relis_gym.readers.source import Source, decode
from relis_gym.readers.visible import keep_visible
from relis_gym.text.document import Document

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n([\w\"-]+ *[:=].*?)\n\1[ \t]*\n", re.S)
_FIELD = re.compile(r"^(title|date|author) *[:=] *[\"']?(\w.*?)[\"']?$", re.M)
_NOTE = re.compile(r"^\[\^[^\[\]\s]+\]:.*(?:\n+(?: {4}|\t).*|\n[^\s#\[].*)*", re.M)
_NOTE_MARK = re.compile(r"\[\^[^\[\]\s]+\]")
_ALERT = re.compile(r"^(?:> *\[![A-Za-z]+\].*|:::.*)$", re.M)
_DEEPEST = 100  # levels; the parser drops what lies deeper
_DEEPEST_LINK = 4


def read(source: Source) -> list[Document]:
    text, about = decode(source.data).replace("\xa0", " "), {}
    if front := _FRONT_MATTER.match(text):
        text, about = text[front.end() :], dict(_FIELD.findall(front[2]))
    root = keep_visible(parse(_render(_ALERT.sub("", _NOTE.sub("", text)))))
    found = blocks(root)
    code = (element.text_content() for element in root.iter("pre"))
    left_out = sum(map(len, filter(reads_as_prose, code)))
    source.warn_of_loss(prose_size(found), left_out, "it is indented or fenced as code")
    date, author = iso_date(about.get("date")), about.get("author")
    document = to_document(found, source.name, date=date, author=author)
    # Under a title in the front matter, the first heading is a section's.
    return [replace(document, title=tidy(about.get("title", "")) or document.title)]


def _limit_links(state: StateCore) -> None:
    """The time spent on each `[` that never closes grows with the nesting allowed."""
    state.md.options["maxNesting"] = _DEEPEST_LINK


def _render(text: str) -> str:
    markdown = MarkdownIt(options_update={"maxNesting": _DEEPEST}).enable(
        ["table", "strikethrough"]
    )
    markdown.core.ruler.before("inline", "shallow_links", _limit_links)
    tokens = markdown.parse(text)
    for inline in tokens:
        closed = closed_tags(inline.content) if inline.children else set()
        for token in inline.children or ():
            if token.type == "html_inline" and not is_markup(token.content, closed):
                token.type = "text"
            elif token.type == "text":
                token.content = _NOTE_MARK.sub(GAP, token.content)
    return markdown.renderer.render(tokens, markdown.options, {})
