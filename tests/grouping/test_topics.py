import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from relis_gym import Cluster, Document
from relis_gym.grouping import topics
from relis_gym.grouping.divisions import divide
from relis_gym.grouping.topics import find_stories
from relis_gym.meaning import terms
from tests.grouping.texts import STORIES, UNRELATED

MIXED = [story for stories in STORIES.values() for story in stories]


@pytest.mark.parametrize("language", ["en", "und"])
def test_topics_are_found_in_any_order_and_without_a_table_of_words(language):
    order = [3, 0, 5, 1, 4, 2]
    texts = [MIXED[number] for number in order]
    if language == "und":  # which has no stop words either
        texts = [" ".join(word for word in text.split() if len(word) > 4) for text in texts]
    assert find_stories(Cluster.from_texts(texts, language=language)).tolist() == [1, 0, 2, 0, 1, 0]


def test_reports_of_one_event_are_one_topic(example):
    assert set(find_stories(example)) == {0}


def test_unrelated_stories_are_a_topic_each():
    assert find_stories(Cluster.from_texts(UNRELATED)).tolist() == list(range(6))


def blocks(sizes, within, between):
    labels = np.repeat(range(len(sizes)), sizes)
    return np.where(labels[:, None] == labels, within, between)


@pytest.mark.parametrize(
    ("similarity", "sizes"),
    [
        pytest.param(blocks([6, 5], 0.5, 0.2), [6, 5], id="two close-knit topics"),
        pytest.param(blocks([6, 5], 0.25, 0.2), [11], id="one loose topic"),
        pytest.param(blocks([6, 5], 0.95, 0.4), [11], id="copies of two reports"),
        pytest.param(blocks([8, 1], 0.4, 0.08), [9], id="a stray"),
        pytest.param(blocks([12, 5], 0.4, 0.08), [12, 5], id="too many for strays"),
        pytest.param(blocks([2, 1], 0.15, 0.0), [1, 1, 1], id="a pair by chance"),
    ],
)
def test_what_makes_a_topic(similarity, sizes):
    assert np.bincount(topics._group(similarity, topics._COUNTED)).tolist() == sizes


def test_a_folder_larger_than_the_sample_is_placed_whole(monkeypatch):
    monkeypatch.setattr(topics, "SAMPLE", 8)
    truth = np.tile([0, 0, 0, 1, 1, 2], 3)
    assert adjusted_rand_score(truth, find_stories(Cluster.from_texts(MIXED * 3))) == 1


def test_titles_are_phrases_of_the_topics_own_text():
    divisions = divide(Cluster.from_texts(MIXED), "topic")
    assert "Gannet Point" in divisions[0].title
    for division in divisions:
        text = " ".join(MIXED[number] for number in division.documents).lower()
        assert all(phrase.lower() in text for phrase in division.title.split(", "))


def test_a_lone_document_gives_its_topic_its_title():
    documents = [Document(t, f"{n}.txt", title=f"Story\n{n}") for n, t in enumerate(UNRELATED)]
    titles = [division.title for division in divide(Cluster.from_documents(documents), "topic")]
    assert titles == [f"Story {number}" for number in range(6)]


def test_a_thread_is_one_topic_however_it_wanders():
    subjects = ["Outing", "Re: Outing", "AW: Re: Outing", "Mosaic"]
    messages = [
        Document(text, "a.mbox", title=subject, label="Ann")
        for text, subject in zip(UNRELATED, subjects, strict=False)
    ]
    divisions = divide(Cluster.from_documents(messages), "topic")
    assert [division.documents.tolist() for division in divisions] == [[0, 1, 2], [3]]


def test_the_table_of_common_stems_counts_documents():
    table = terms.count_common_stems([Cluster.from_texts(["Ferry, ferry.", "Apple.", "Apples."])])
    assert table == {"0.500": "appl", "0.250": "ferri"}
