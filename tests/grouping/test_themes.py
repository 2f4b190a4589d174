import codecs

import pytest

from relis_gym import Cluster, brief, summarize
from relis_gym.grouping.topics import find_topics
from relis_gym.meaning import vectors
from tests.grouping.texts import PRAISE, REVIEWS, SMOKE, rows

TEXTS = PRAISE * 5 + SMOKE


def test_a_plain_summary_praises_once_and_counts_the_complaint():
    sentences = summarize(rows(TEXTS), words=60).sentences
    assert sorted(sentence.text in SMOKE for sentence in sentences) == [False, True]
    (complaint,) = (sentence for sentence in sentences if sentence.text in SMOKE)
    assert complaint.supported_by == tuple(f"table.csv#row={row}" for row in range(62, 70))


def test_themes_need_no_list_of_words():
    texts = [text.replace("blender", "blender blender") for text in PRAISE * 5]
    texts += [text for text in SMOKE if "smoke" in text.lower() and "smoked" not in text]
    texts = [text.replace("smokes", "smoke") for text in texts]
    content = [" ".join(word for word in text.split() if len(word) > 4) for text in texts]
    scrambled = Cluster.from_texts([codecs.encode(t, "rot13") for t in content], language="und")
    labels = find_topics(scrambled)
    assert len(set(labels[60:])) == 1
    assert labels[-1] not in labels[:60]


def test_a_theme_has_its_count_its_name_and_a_few_sentences_about_it():
    aside = "Smoke poured out. The jug is simple to clean and looks handsome on the shelf."
    praise, smoke = brief(rows([*TEXTS, aside]))
    assert (praise.size, smoke.size, smoke.title) == ("60 of 69 rows", "9 of 69 rows", "Smoke")
    assert 1 <= len(smoke.sentences) <= 3
    assert all("smok" in sentence.text.lower() for sentence in smoke.sentences)


def test_a_theme_too_rare_for_the_sample_is_found_and_counted(monkeypatch):
    monkeypatch.setattr(vectors, "SAMPLE", 40)
    terse = [text for text in SMOKE if "blender" not in text and "love" not in text]
    assert [len(group.documents) for group in brief(rows(PRAISE * 40 + terse))] == [480, 6]


@pytest.mark.parametrize(("first_stars", "sizes"), [(5, [60, 9]), (1, [60, 8, 1])])
def test_a_column_places_a_stray_only_if_it_marks_the_theme_alone(first_stars, sizes):
    cluster = rows([*TEXTS, "Smells of burning."], stars=[first_stars] + [5] * 59 + [1] * 9)
    assert [len(group.documents) for group in brief(cluster)] == sizes


def test_when_all_rows_praise_their_other_words_make_the_themes():
    sentences = summarize(rows(PRAISE * 3)).sentences
    assert sorted(sentence.text.split()[-1] for sentence in sentences) == [
        "clean.",
        "power.",
        "seconds.",
        "smooth.",
    ]


def test_a_complaint_inside_long_reviews_is_counted():
    long = [" ".join(PRAISE[(n + step) % 12] for step in (0, 5, 10, 3)) for n in range(40)]
    texts = [f"{review} {SMOKE[n]}" if n < 8 else review for n, review in enumerate(long)]
    assert [group.documents for group in brief(rows(texts))][-1] == tuple(range(8))


def test_a_dropped_sentence_is_replaced_from_its_theme_and_a_kept_one_stands_for_it():
    cluster = rows(TEXTS)
    (first,) = (s.index for s in summarize(cluster).sentences if s.text in SMOKE)
    (second,) = (s.index for s in summarize(cluster, drop=[first]).sentences if s.text in SMOKE)
    assert second != first
    assert [s.index for s in summarize(cluster, keep=[61]).sentences if s.text in SMOKE] == [61]


def test_the_largest_theme_comes_first_in_a_small_budget():
    (sentence,) = summarize(rows(TEXTS), sentences=1).sentences
    assert sentence.text in PRAISE


@pytest.mark.parametrize("options", [{"readable": False}, {"reward": "features-v1"}])
def test_the_rule_is_off_for_all_sentences_and_for_other_rewards(options):
    assert len(summarize(rows(TEXTS), agent="lead", **options).indices) > 2


@pytest.mark.parametrize("text", ["The same remark again.", "It is what it is.", "12 34"])
def test_rows_without_themes_are_summarised_all_the_same(text):
    assert brief(rows([text] * 25))[0].text == summarize(rows([text] * 25)).text == text


def test_a_small_group_of_one_complaint_still_has_its_count():
    _, low = brief(rows([*PRAISE * 2, *SMOKE, *SMOKE[:3]], stars=[5] * 24 + [1] * 11), by="stars")
    assert {sentence.support for sentence in low.sentences} == {11}


def test_words_that_two_rows_share_by_chance_do_not_hide_a_small_theme():
    groups = brief(Cluster.from_paths(REVIEWS))
    assert [(g.title, len(g.documents)) for g in groups[1:]] == [("Zip", 7), ("Pole", 4)]
