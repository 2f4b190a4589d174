import pytest

from tests.grouping.texts import REVIEWS, UNRELATED, review_rows, write_stories
from tests.helpers import FLOOD


def test_a_briefing_in_json_is_a_list_of_summaries_with_titles_and_sources(relis, tmp_path):
    plain = relis("summarize", write_stories(tmp_path), "--format", "json").json()
    (groups,) = relis("summarize", tmp_path, "--by", "topic", "--format", "json").json().values()
    assert all(set(group) == {*plain, "title", "kind", "sources"} for group in groups)
    assert groups[1]["sources"] == [str(tmp_path / f"orchard-{number}.txt") for number in (1, 2)]


def test_a_briefing_in_text_names_every_file(relis, tmp_path):
    out = relis("summarize", write_stories(tmp_path), "--by", "topic", "--sentences", 1).out
    assert "(3 of 6 documents)" in out
    assert all(str(path) in out for path in tmp_path.iterdir())


def test_a_complaint_stands_with_its_count(relis):
    zips = [str(number) for number, row in review_rows().items() if "zip" in row["review"].lower()]
    out = relis("summarize", REVIEWS).out
    assert [line for line in out.splitlines() if "zip" in line.lower() and "(7 of 30 rows)" in line]
    assert f"rows {', '.join(zips)}\n" in out


def test_where_alone_filters_a_plain_summary(relis):
    conditions = ["--where=stars=1", "--where=Stars=2", "--where=model=vale"]
    sentences = relis("summarize", REVIEWS, *conditions, "--format=json").json()["sentences"]
    assert sentences
    assert all("pole" in sentence["text"] for sentence in sentences)


def test_a_plain_summary_names_the_topics_that_it_leaves_out(relis, tmp_path):
    for number, story in enumerate(UNRELATED):
        (tmp_path / f"{number}.txt").write_text(story)
    result = relis("summarize", tmp_path, "--sentences", 1)
    assert "fall into 6 topics, and this summary leaves out 5" in result.err
    assert "--by topic" in result.err
    assert "topics" not in relis("summarize", tmp_path, "--words", 500).err
    assert "topics" not in relis("summarize", tmp_path, "--query", "comet", "--words", 20).err
    assert "topics" not in relis("summarize", FLOOD, "--words", 20).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([REVIEWS, "--by", "colour"], "no column 'colour'"),
        ([FLOOD, "--by", "topics"], "or else by topic or document"),
        ([FLOOD, "--where", "stars=1"], "have no columns"),
        ([REVIEWS, "--where", "stars=9"], "no row has stars = '9'"),
        ([REVIEWS, "--where", "stars"], "must be COLUMN=VALUE"),
    ],
)
def test_mistakes_in_briefings_get_one_line(relis, arguments, cause):
    assert relis("summarize", *arguments).failed_with(cause)
