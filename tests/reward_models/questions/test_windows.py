"""What the reranker is shown. Every text is fictional."""

import numpy as np
import pytest

from relis_gym import Cluster
from relis_gym.reward_models.questions.query import read_query
from relis_gym.reward_models.questions.reranker import WINDOW, windows_of


def windows(cluster, query="Who paid?", **options):
    asked = cluster.asked(query=query)
    everything = np.arange(len(cluster.sentences))
    return list(windows_of(asked, read_query(asked), everything, **options))


@pytest.mark.parametrize("size", [0, 200, WINDOW])
def test_every_sentence_is_in_one_window_at_its_span(example, size):
    shown = [
        (index, window.text[start:end])
        for window in windows(example, size=size)
        for index, (start, end) in zip(window.sentences, window.spans, strict=True)
    ]
    assert shown == list(enumerate(sentence.text for sentence in example.sentences))


def test_no_window_spans_two_documents(example):
    assert all(len(set(example.document_of[each.sentences])) == 1 for each in windows(example))


def test_windows_come_in_the_order_of_their_best_sentences(example):
    asked = example.asked(query="Who paid?")
    last = len(example.sentences) - 1
    first, second = windows_of(asked, read_query(asked), np.array([last, 0, last]))
    assert (first.sentences[-1], second.sentences[0]) == (last, 0)


def test_a_window_shows_the_file_date_title_heading_and_speaker(tmp_path):
    mail = "From: Ida Roe <i@example.org>\nDate: 3 Jun 2024 10:00 +0000\nSubject: Gates\n\nI paid."
    (tmp_path / "north_yard.eml").write_text(mail)
    (tmp_path / "tolls.md").write_text("# Tolls\n\n## Lorries\n\n- They pay six crowns.\n")
    texts = [window.text for window in windows(Cluster.from_paths(tmp_path))]
    assert texts == [
        "north yard, 3 June 2024, Gates: Ida Roe: I paid.",
        "Tolls, Lorries: • They pay six crowns.",
    ]


def test_of_an_endless_sentence_the_pieces_with_the_querys_words_are_read():
    text = f"{'the list goes on and on, ' * 2000}and the miller paid for the weir."
    pieces = windows(Cluster.from_sentences([[text]], language="en"), "Who paid for the weir?")
    assert len(pieces) == 8
    assert pieces[-1].text.endswith("paid for the weir.")
