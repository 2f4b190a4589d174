"""Markdown, read as the page that it renders to."""

import re
from dataclasses import replace
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin

from relis_gym.readers.markup import blocks, closed_tags, is_markup, parse
from relis_gym.readers.prose import iso_date, prose_size, reads_as_prose, tidy, to_document
from relis_gym.readers.source import Source
from relis_gym.readers.typography import EMPTY_BOX, TICKED_BOX, needs_no_space
from relis_gym.readers.visible import keep_visible
from relis_gym.text.document import Document
from relis_gym.text.sentences import GAP, is_prose

_FRONT_MATTER = re.compile(
    r"\s*(?:---|\+\+\+)[ \t]*\n((?:[ \t]*\n|#.*\n){0,20}+[\w\"'-]+(?: \w+)? *[:=].*\n(?:.*\n)*?)"
    r"(?:---|\+\+\+|\.\.\.)[ \t]*$",
    re.M,
)
_FIELD = re.compile(r"^(title|date|author) *[:=] *[\"']?(\w.*?)[\"']?$", re.M)
_NOTE = re.compile(r"^\[\^[^\[\]\s]+\]:.*(?:\n+(?: {4}|\t).*|\n[^\s#\[].*)*", re.M)
# Lines that only open or close a box, in GitHub, Obsidian, Pandoc, Docusaurus, Jekyll and Hugo.
_BOX_LINE = re.compile(
    r"^ *(?::::.*|\{%.*%\}|\{\{[<%].*[>%]\}\}|\{:.*\}|\[(?:TOC|\[_TOC_\])\]) *$", re.M
)
_CALLOUT = re.compile(r"^([ >]*>) *\[![\w-]+\][+-]?(.*)", re.M)
_TASK = re.compile(r"^([ >]*(?:[-*+]|\d+[.)]) +)\[([ xX])\](?= )", re.M)
_TAB = re.compile(r'^( *)=== (?=")', re.M)  # of MkDocs, which is indented as an admonition is
_FENCED_BOX = re.compile(
    r"^(`{3,}) ?(?:ad-\w+|\{(?:admonition|attention|caution|danger|hint|important|note|seealso|tip"
    r"|warning)\}).*\n(?:(?::\w+:|title:|collapse:).*\n)*+((?:(?!\1).*\n)*)\1$",
    re.M,
)
_COMMENT = re.compile(r"^%%\n(?:(?!%%).*\n)*%%$", re.M)
# Footnotes, embedded files, Obsidian's comments and block names, and a heading's attributes.
_UNSHOWN = re.compile(
    r"\[\^[^\[\]\s]+\]|\^\[[^\[\]]+\]|!\[\[[^\[\]]+\]\]|%%[^%]+%%|(?<=[.!?]) \^[\w-]+$|\{#[\w:-]+\}"
)
_WIKI_LINK = re.compile(
    r"\[\[(?!\s)(?:[^\[\]|]*\|([^\[\]]+)|(?:[^\[\]|/#]*+/)*+#?([^\[\]|#]++)[^\[\]|]*)\]\]"
)
_HIGHLIGHT = re.compile(r"(?<![\w=])==(?=\w)([^=]+)(?<=\S)==(?![\w=])")
_OPERATOR = re.compile(r"[\w)](?:\*[\w(]|\*\*\d)", re.ASCII)
_DEEPEST = 100  # levels; the parser drops what lies deeper
_DEEPEST_LINK = 4


def read(source: Source) -> list[Document]:
    """The text that the Markdown renders to, with what its front matter says of it."""
    text = source.text().replace("\xa0", " ")
    about = {}
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        about = dict(_FIELD.findall(front[1]))
    root = parse(_render(_without_extensions(text)))
    for title in root.find_class("admonition-title"):
        title.clear(keep_tail=True)
    root = keep_visible(root)
    found = blocks(root)
    code = (element.text_content() for element in root.iter("pre"))
    left_out = sum(map(len, filter(reads_as_prose, code)))
    source.warn_of_loss(prose_size(found), left_out, "it is fenced as code")
    date = iso_date(about.get("date"))
    author = about.get("author")
    document = to_document(found, source.name, date=date, author=author)
    # Under a title in the front matter, the first heading is a section's.
    return [replace(document, title=tidy(about.get("title", "")) or document.title)]


def _without_extensions(text: str) -> str:
    """Rewrite the blocks that the parser does not know."""
    text = _FENCED_BOX.sub(r"\n\2", _COMMENT.sub("", _NOTE.sub("", text)))
    text = _CALLOUT.sub(_callout, _BOX_LINE.sub("", text))
    text = _TASK.sub(lambda task: task[1] + (EMPTY_BOX if task[2] == " " else TICKED_BOX), text)
    return _TAB.sub(r"\1!!! tab ", text)


def _callout(found: re.Match[str]) -> str:
    """What follows the mark is a title, unless it is a sentence."""
    marks, rest = found.groups()
    return f"{marks}{rest}" if is_prose(rest) else marks


def _limit_links(state: StateCore) -> None:
    """The time spent on each `[` that never closes grows with the nesting allowed."""
    state.md.options["maxNesting"] = _DEEPEST_LINK


def _render(text: str, *, is_indented: bool = False) -> str:
    markdown = MarkdownIt(options_update={"maxNesting": _DEEPEST}).enable(
        ["table", "strikethrough"]
    )
    markdown.use(admon_plugin)
    markdown.core.ruler.before("inline", "shallow_links", _limit_links)
    tokens = markdown.parse(text)
    for block in (token for token in tokens if token.type == "code_block" and not is_indented):
        # People indent to quote or to nest, and seldom mean code by it.
        if any(map(reads_as_prose, block.content.split("\n\n"))):
            flush_left = "\n".join(map(str.strip, block.content.split("\n")))
            block.type = "html_block"
            block.content = _render(flush_left, is_indented=True)
    for inline in tokens:
        closed = closed_tags(inline.content) if inline.children else set()
        for token in inline.children or ():
            if token.type == "html_inline" and not is_markup(token.content, closed):
                token.type = "text"
            elif token.type == "text":
                token.content = _as_shown(token.content)
        _keep_times_signs(inline.children or [])
        _mend_line_ends(inline.children or [])
    return markdown.renderer.render(tokens, markdown.options, {})


def _as_shown(text: str) -> str:
    text = _WIKI_LINK.sub(lambda link: link[1] or link[2], _UNSHOWN.sub(GAP, text))
    return _HIGHLIGHT.sub(r"\1", text)


def _keep_times_signs(tokens: list[Token]) -> None:
    """The stars of `3*4*5`, `a*b*c` or `x**2 + y**2` are no emphasis."""
    are_signs = []
    for place, token in enumerate(tokens):
        if token.tag not in {"em", "strong"}:
            continue
        if token.nesting > 0:
            before = tokens[place - 1].content[-1:] if place else ""
            around = before + token.markup + tokens[place + 1].content[:1]
            are_signs.append(_OPERATOR.fullmatch(around) is not None)
        if are_signs[-1] if token.nesting > 0 else are_signs.pop():
            token.type = "text"
            token.content = token.markup


def _mend_line_ends(tokens: list[Token]) -> None:
    """Chinese needs no space there. Any other may be where a speaker's turn ends."""
    shown = [token for token in tokens if token.content or token.type == "softbreak"]
    for (before, token), (_, after) in pairwise(pairwise(shown)):
        if token.type == "softbreak" and needs_no_space(before.content, after.content):
            token.type = "text"
        elif token.type == "softbreak" and {before.type, after.type} <= {"text", "code_inline"}:
            token.type = "hardbreak"
