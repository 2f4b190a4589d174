import pytest

from relis_gym import Cluster, summarize
from relis_gym.output.text import as_text
from relis_gym.summarizing.context import scope
from relis_gym.text.document import Document

REPORT = """# Harbour Group: the year

## Summary

Group revenue rose 9% to 80 million crowns over the year.

## 2. Marine division

Revenue rose 4% on the back of two ferry contracts. The yard is known for its oak hulls.

## Freight division

Demand was weak for most of the autumn and winter. The freight division lost 2 million crowns.

## Rail division

Demand was strong from the first week of spring.
"""


def scopes(cluster):
    return {s.text.split(",")[0][:14]: scope(cluster, i) for i, s in enumerate(cluster.sentences)}


def test_a_heading_is_shown_where_it_says_whose_figure_or_statement_it_is(tmp_path):
    (tmp_path / "report.md").write_text(REPORT)
    cluster = Cluster.from_paths(tmp_path)
    assert scopes(cluster) == {
        "Group revenue ": None,
        "Revenue rose 4": "Marine division",
        "The yard is kn": None,
        "Demand was wea": "Freight division",
        "The freight di": None,
        "Demand was str": "Rail division",
    }
    summary = summarize(cluster, keep=[1])
    assert "[Marine division] Revenue rose 4%" in as_text(summary)
    assert "[Marine" not in summary.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I will send it by Friday.", "Ann Vale, 2027-05-04"),
        ("We cannot accept the terms.", "Ann Vale"),
        ("The crane arrives tomorrow.", "2027-05-04"),
        ("The crane weighs nine tonnes.", None),
    ],
)
def test_a_message_shows_who_is_i_and_when_is_tomorrow(text, expected):
    message = Document(text, "a.eml", author="Ann Vale", date="2027-05-04", label="Ann Vale")
    assert scope(Cluster.from_documents([message], language="en"), 0) == expected


def test_a_speaker_is_not_named_twice():
    turns = "Ann: I have the keys. I will lock up.\nBo: Good.\nAnn: Bye now.\nBo: Bye.\n"
    cluster = Cluster.from_texts([turns], language="en")
    assert [scope(cluster, index) for index in (0, 1)] == [None, "Ann"]


def test_a_dateline_is_no_heading():
    texts = [f"Flood\n\n{day} March 2027\n\nAbout 200 homes were flooded today." for day in (3, 4)]
    assert scopes(Cluster.from_texts(texts))["About 200 home"] == "2027-03-04"
