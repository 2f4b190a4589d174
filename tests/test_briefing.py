import pytest
from hypothesis import given
from hypothesis import strategies as st

from relis_gym import Cluster, Document, RelisError, brief, summarize
from relis_gym.agents import make_agent
from relis_gym.grouping import divisions
from relis_gym.summarizing.summary import NOT_FOUND
from tests.grouping.texts import REVIEWS, STORIES, UNRELATED, review_rows, rows

MIXED = [story for stories in STORIES.values() for story in stories]


@pytest.fixture(scope="module")
def mixed():
    return Cluster.from_texts(MIXED)


@pytest.fixture(scope="module")
def reviews():
    return Cluster.from_paths(REVIEWS)


WORDS = st.sampled_from(
    ["Zip", "pole", "great", "not", "the", "4", "地震", "é", ".", "!", "\n\n", ""]
)
ROWS = st.lists(st.lists(WORDS, max_size=8).map(" ".join), min_size=1, max_size=4)


@given(ROWS, st.sampled_from([1, 12]), st.sampled_from(["topic", "document", "stars"]))
def test_any_rows_are_each_in_a_group_within_the_budget(texts, copies, by):
    texts = ["Zip broke.", *texts * copies]
    cluster = rows(texts, stars=[number % 3 for number in range(len(texts))])
    groups = brief(cluster, by=by, words=5, agent="greedy", encoder="words")
    assert {row for group in groups for row in group.documents} == set(range(len(texts)))
    for group in groups:
        assert group.title
        assert group.words <= 5
        for sentence in group.sentences:
            assert sentence.source in group.sources
            assert sentence.support is None or sentence.source in sentence.supported_by


def test_each_topic_is_summarised_as_it_would_be_alone(mixed):
    groups = brief(mixed, words=30)
    assert [group.documents for group in groups] == [(0, 1, 2), (3, 4), (5,)]
    assert [group.size for group in groups][1:] == ["2 of 6 documents", "1 of 6 documents"]
    for group, stories in zip(groups, STORIES.values(), strict=True):
        assert group.text == summarize(stories, words=30).text
        assert 0 < group.words <= 30


def test_sentences_keep_the_numbers_of_the_whole_cluster(mixed):
    for group in brief(mixed):
        assert group.indices == tuple(sentence.index for sentence in group.sentences)
        for sentence in group.all_sentences:
            assert mixed.sentences[sentence.index].text == sentence.text
            assert MIXED[sentence.document][sentence.start : sentence.end] == sentence.text


def test_keep_and_drop_index_the_whole_cluster(mixed):
    ferry, orchard, chess = brief(mixed, words=20, keep=[9], drop=[10, 11])
    assert ferry.indices
    assert 9 in orchard.indices
    assert (chess.indices, chess.note) == ((), "Every sentence is dropped.")


def test_a_group_in_which_nothing_fits_leaves_the_rest():
    short, long = brief(["The mill closed.", UNRELATED[0]], by="document", words=4)
    assert (short.text, short.note) == ("The mill closed.", None)
    assert long.to_dict()["sentences"] == []
    assert "Nothing fits in 4 words" in long.note


@pytest.mark.parametrize("reward", ["default", "concepts-v2"])
def test_groups_that_answer_come_first_and_the_others_say_not_found(mixed, reward, caplog, models):
    orchard, *others = brief(mixed, query="cider", words=20, reward=reward)
    assert (orchard.documents, orchard.summary.cluster.query) == ((3, 4), "cider")
    assert "Cider" in orchard.text
    assert [(g.answered, g.text, g.note) for g in others] == [(False, "", NOT_FOUND)] * 2
    assert not caplog.text


def test_a_reward_that_reads_no_query_is_reported_once(mixed, caplog):
    brief(mixed, query="ferry", known=UNRELATED[3], reward="concepts-v1")
    (message,) = caplog.messages
    assert "concepts-v1 reads neither" in message


def test_a_group_that_is_known_already_is_left_empty(mixed, caplog):
    ferry, orchard, _ = brief(mixed, known=STORIES["ferry"] + STORIES["orchard"][:1], words=15)
    assert (ferry.text, ferry.note[:14]) == ("", "Nothing is new")
    assert orchard.sentences[0].document == 4
    assert not caplog.text
    assert not any(group.text for group in brief(mixed, known=mixed))
    assert "nothing is new" in caplog.text


def test_each_file_has_its_title_or_its_name_and_a_table_is_one_file():
    documents = [
        Document(UNRELATED[0], "news/a.txt", title="Ferry aground"),
        Document(UNRELATED[1], "news/b.txt"),
        *(Document(text, "news/c.csv", row=row) for row, text in enumerate(UNRELATED[2:], 2)),
    ]
    groups = brief(Cluster.from_documents(documents), by="document")
    assert [group.title for group in groups] == ["Ferry aground", "b.txt", "c.csv"]
    assert groups[2].sources == tuple(f"news/c.csv#row={row}" for row in range(2, 6))


def test_rows_are_grouped_and_filtered_by_their_columns(reviews):
    groups = brief(reviews, by="Model", where={"stars": [1, 2.0]})
    for group, model in zip(groups, ["Ridge", "Vale"], strict=True):
        wanted = [n for n, r in review_rows().items() if r["model"] == model and r["stars"] < "3"]
        assert group.title == f"model: {model}"
        assert group.sources == tuple(f"{REVIEWS}#row={number}" for number in wanted)
        assert all(set(s.supported_by) <= set(group.sources) for s in group.sentences)


def test_values_differing_in_case_are_one_group_and_blanks_come_last():
    groups = brief(rows(UNRELATED[:4], desk=["", "Home", " home ", "Sport"]), by="desk")
    assert [(g.title, g.documents) for g in groups] == [
        ("desk: Home", (1, 2)),
        ("desk: Sport", (3,)),
        ("desk: none", (0,)),
    ]


def test_past_the_most_groups_the_smallest_share_one(monkeypatch, caplog):
    monkeypatch.setattr(divisions, "MOST_GROUPS", 2)
    groups = brief(rows(UNRELATED, id="abcdee"), by="id")
    assert [(g.title, g.documents) for g in groups] == [
        ("id: e", (4, 5)),
        ("id: a", (0,)),
        ("Other", (1, 2, 3)),
    ]
    assert "there are 5 groups" in caplog.text


def test_a_column_named_topic_is_reached_by_its_capital(caplog):
    cluster = rows(UNRELATED, topic="aaabbb")
    assert len(brief(cluster, by="topic")) == 6
    assert "write Topic" in caplog.text
    assert len(brief(cluster, by="Topic")) == 2


def test_each_group_keeps_its_own_agent(mixed):
    records = [group.to_dict() for group in brief(mixed, agent=make_agent("exact"), words=30)]
    assert all(record["bound"] == pytest.approx(record["utility"], 0.01) for record in records)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "colour"}, "no column 'colour': the columns besides the text are 'model', 'stars'"),
        ({"by": None}, "no column None"),
        ({"where": {"colour": "red"}}, "no column 'colour'"),
        ({"where": {"stars": 3}}, "no row has stars = '3'; its values are '5'"),
        ({"where": "stars=1"}, "where must map columns to values"),
        ({"where": {"stars": 1}, "keep": [0]}, "the filter leaves its row out"),
        ({"keep": [0, 2], "words": 15}, "in the group .*over the budget of 15"),
        ({"drop": [10**6]}, "drop"),
        ({"words": 1}, "nothing fits in 1 words"),
        ({"agent": "nobody"}, "unknown agent"),
    ],
)
def test_mistakes_name_their_cause(reviews, options, cause):
    with pytest.raises(RelisError, match=cause):
        brief(reviews, **options)


def test_conditions_that_no_row_meets_together_are_named():
    with pytest.raises(RelisError, match="a = 'x' and b = 'y'"):
        brief(rows(UNRELATED[:2], a="xy", b="xy"), where={"a": "x", "b": "y"})
