import pytest

from relis_gym import Cluster, Document
from relis_gym.data.layout import layout

REPORT = """Mill Survey
4 March 2025

1 Findings

Two of the mills have closed since the last survey. The causes were:

- a shortage of grain
- the cost of repairs

2. Next Steps

The council will survey the mills again in June.
"""


def shown(text):
    cluster = Cluster.from_texts([text])
    (document,) = cluster.documents
    return document, {s.text: document.passage_at(s.start) for s in cluster.sentences}


def test_plain_text_shows_headings_and_list_items():
    _, passages = shown(REPORT)
    assert passages["a shortage of grain"][1:3] == ("1 Findings", True)
    assert passages["The causes were:"][1:3] == ("1 Findings", False)
    assert passages["The council will survey the mills again in June."][1:3] == (
        "2. Next Steps",
        False,
    )


@pytest.mark.parametrize(
    "opening", ["Mill Survey\n\n", "Mill Survey\n===========\n", "# Mill Survey\n\n"]
)
def test_a_first_line_without_a_stop_is_the_title(opening):
    assert shown(f"{opening}Two mills have closed.")[0].title == "Mill Survey"


@pytest.mark.parametrize(
    "text",
    [
        "Two of the mills have closed since the last survey of the\nRiver Senn, in May.",
        "Two mills have closed.\n\nOne is for sale.",
        "Note: two mills have closed.\nWarning: one is unsafe.",
    ],
)
def test_ordinary_prose_has_no_structure(text):
    document, _ = shown(text)
    assert (document.title, document.passages, document.date) == (None, (), None)


def test_speakers_are_known_in_every_sentence_of_their_turn():
    _, passages = shown(
        "Chair: We start. Any news?\nClerk: None.\nChair: Good.\nClerk: Thanks. Bye."
    )
    assert [p.speaker for p in passages.values()] == [
        "Chair",
        "Chair",
        "Clerk",
        "Chair",
        "Clerk",
        "Clerk",
    ]


@pytest.mark.parametrize(
    ("opening", "name", "date"),
    [
        ("Date: Tue, 4 Mar 2025 09:00\n", "a", "2025-03-04"),
        ("Minutes\nMarch 4th, 2025\n\n", "a", "2025-03-04"),
        ("", "notes/2025-03-04 minutes.txt", "2025-03-04"),
        ("", "2025-03-04/minutes.txt", None),
        ("03/04/2025\n\n", "a", None),
        ("31 February 2025\n\n", "a", None),
        ("4 March 2025 was the last day that the mill was open.\n", "a", None),
    ],
)
def test_only_unambiguous_dates_are_taken(opening, name, date):
    cluster = Cluster.from_documents([Document(f"{opening}The mill closed.", name)])
    assert cluster.documents[0].date == date


def test_titles_signatures_and_quoted_mail_are_no_prose():
    mail = "Dear all,\n\n> Is the mill open?\n\nThe mill is shut all week.\n\n-- \nThe Clerk."
    for text, prose in ((mail, ["The mill is shut all week."]), (REPORT, None)):
        cluster = Cluster.from_texts([text])
        found = [
            s.text
            for s, is_prose in zip(cluster.sentences, layout(cluster).prose, strict=True)
            if is_prose
        ]
        assert found == prose if prose else found[0].startswith("Two of the mills")
