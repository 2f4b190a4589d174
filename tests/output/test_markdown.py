import string

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from relis_gym import Cluster, Document, brief
from relis_gym.output.markdown import as_markdown, escaped
from relis_gym.output.wording import Sharing, listed
from tests.grouping.texts import STORIES, write_stories

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
PIECES = [*string.punctuation, " ", "1", "a", "1. ", "<b>", "&amp;", "[^1]", "](x)", "---", "é"]


def inline_tokens(markdown):
    return [token.children for token in PARSER.parse(markdown) if token.type == "inline"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
@example("1. Buy now!")
@example("![tracker](https://example.org/pixel) <script>x</script> **bold** `code` ~~gone~~")
@example("[ ] a task\\")
@example("- - -")
def test_any_text_renders_as_itself(text):
    heading, item, note = inline_tokens(
        f"## {escaped(text)}\n\n- {escaped(text)}[^1]\n\n[^1]: {escaped(text)}"
    )
    assert item.pop().type == "footnote_ref"
    for tokens in (heading, item, note):
        assert [(token.type, token.content) for token in tokens] == [("text", text.strip())]


def test_ordinary_prose_is_left_readable():
    prose = "At 10:30 the well-known ferry (built in 1998) lost 40% of its power, said Dr. Vale."
    assert escaped(prose) == prose


def test_titles_queries_and_file_names_stay_text():
    title, name = "<img src=x> *Minutes* #", "[a](b)_c_.txt"
    cluster = Cluster.from_documents([Document(STORIES["chess"][0], name, title=title)])
    briefing = brief(cluster, by="document", query="`chess`")
    markdown = as_markdown(briefing).replace(f"*{briefing[0].note}*", "")  # our own italics
    tokens = [token for children in inline_tokens(markdown) for token in children]
    assert {token.type for token in tokens} == {"text", "footnote_ref"}
    shown = " ".join(token.content for token in tokens)
    assert all(text in shown for text in (title, name, "`chess`"))


@pytest.mark.parametrize("by", [[], ["--by", "topic"]])
def test_each_sentence_has_a_footnote_to_its_place(relis, tmp_path, by):
    out = relis("summarize", write_stories(tmp_path), *by, "--format", "markdown").out
    inlines = inline_tokens(out)
    cited = [tokens[0].content for tokens in inlines if len(tokens) > 1 and "ref" in tokens[1].type]
    assert len(cited) >= 3
    for sentence, (note,) in zip(cited, inlines[-len(cited) :], strict=True):
        name, _, span = note.content.split(";")[0].partition(", characters ")
        assert (tmp_path / name).read_text()[slice(*map(int, span.split("-")))] == sentence


@pytest.mark.parametrize("style", ["markdown", "html"])
@pytest.mark.parametrize("by", [[], ["--by", "document"]])
def test_shared_output_hides_the_folder_and_lists_what_was_skipped(relis, tmp_path, style, by):
    (tmp_path / "news").mkdir()
    write_stories(tmp_path / "news")
    (tmp_path / "news" / "broken.pdf").write_text("not a PDF")
    out = relis("summarize", tmp_path, *by, "--format", style).out
    assert "news/ferry-" in out
    assert "news/broken.pdf" in out
    assert tmp_path.name not in out


def test_names_are_relative_to_what_holds_all_the_files(tmp_path):
    sources = [str(tmp_path / "a" / "x.txt"), str(tmp_path / "b" / "x.txt"), "stdin"]
    sharing = Sharing.of(Cluster.from_documents(Document("Text.", name) for name in sources))
    names = [sharing.name(f"{source}#page=2") for source in sources]
    assert names == ["a/x.txt#page=2", "b/x.txt#page=2", "stdin#page=2"]


def test_long_lists_of_sources_are_cut_and_counted():
    assert listed(["a.txt", "b.xlsx#sheet=May&row=4"]) == "a.txt, b.xlsx#sheet=May row 4"
    assert listed([f"{number}.txt" for number in range(9)]).endswith("4.txt and 4 more")
    assert listed([f"t.csv#row={row}" for row in range(1, 31)]).endswith("19, 20 and 10 more")
